# The workload of tests/bench/builds.py, for Ruby with two Ractors that share each batch.
Warning[:experimental] = false
$stdout.sync = true

def churn(count)
  kept = Array.new(1000)
  count.times { |n| kept[n % kept.size] = Array.new(8) { |i| (n + i).to_s } }
  count
end

batch = Integer(ARGV[0])
while $stdin.read(1)
  Array.new(2) { Ractor.new(batch / 2) { |count| churn(count) } }.each(&:take)
  puts GC.count
end
