# The workload of tests/bench/builds.py, for Ruby.
LIVE = 20_000
ITEMS = 8
KEEP_EVERY = 16

Item = Struct.new(:order, :name)

class Order
  def initialize(number)
    @items = Array.new(ITEMS) { |i| Item.new(self, (number + i).to_s) }
  end
end

$stdout.sync = true
batch = Integer(ARGV[0])
cache = Array.new(LIVE) { |n| Order.new(n) }
made = 0
while $stdin.read(1)
  (made...made + batch).each { |n| cache[n % KEEP_EVERY == 0 ? n / KEEP_EVERY % LIVE : 0] = Order.new(n) }
  puts made += batch
end
