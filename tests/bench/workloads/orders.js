// The workload of tests/bench/builds.py, for V8.
const fs = require("node:fs");

const LIVE = 20000, ITEMS = 8, KEEP_EVERY = 16;

function newOrder(number) {
    const order = { items: [] };
    for (let i = 0; i < ITEMS; i++)
        order.items.push({ order, name: String(number + i) });
    return order;
}

const batch = Number(process.argv[2]);
const cache = Array.from({ length: LIVE }, (_, n) => newOrder(n));
for (let made = 0; fs.readSync(0, Buffer.alloc(1)); made += batch) {
    for (let n = made; n < made + batch; n++)
        cache[n % KEEP_EVERY ? 0 : n / KEEP_EVERY % LIVE] = newOrder(n);
    fs.writeSync(1, `${made + batch}\n`);
}
