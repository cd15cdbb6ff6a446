<?php
// The workload of tests/bench/builds.py, for PHP.
const LIVE = 20000, ITEMS = 8, KEEP_EVERY = 16;

class Item
{
    public function __construct(public Order $order, public string $name) {}
}

class Order
{
    public array $items = [];

    public function __construct(int $number)
    {
        for ($i = 0; $i < ITEMS; $i++)
            $this->items[] = new Item($this, (string) ($number + $i));
    }
}

$batch = (int) $argv[1];
$cache = array_map(fn (int $n): Order => new Order($n), range(0, LIVE - 1));
for ($made = 0; fgetc(STDIN) !== false; $made += $batch) {
    for ($n = $made; $n < $made + $batch; $n++)
        $cache[$n % KEEP_EVERY ? 0 : intdiv($n, KEEP_EVERY) % LIVE] = new Order($n);
    echo $made + $batch, "\n";
}
