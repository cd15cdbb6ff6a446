# The workload of tests/bench/builds.py, for MoarVM.
my constant LIVE = 20000;
my constant ITEMS = 8;
my constant KEEP-EVERY = 16;

class Item { has $.order; has Str $.name }
class Order { has @.items }

sub order(Int $number --> Order) {
    my $order = Order.new;
    $order.items.push(Item.new(:$order, name => ~($number + $_))) for ^ITEMS;
    $order
}

my Int $batch = @*ARGS[0].Int;
my @cache = (^LIVE).map(&order);
my Int $made = 0;
while $*IN.read(1) {
    for $made ..^ $made + $batch -> Int $n {
        @cache[$n % KEEP-EVERY ?? 0 !! $n div KEEP-EVERY % LIVE] = order($n);
    }
    say $made += $batch;
    $*OUT.flush;
}
