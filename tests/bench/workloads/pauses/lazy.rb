# Short Ruby pauses: minor collections of a small heap, and the steps of their lazy sweeping.
require ARGV[0]

# A survivor on every page keeps the heap large enough for several steps.
$survivors = Array.new(30_000) { Object.new }.each_slice(100).map(&:first)

while next_batch
  cycle = GC.count
  Object.new while GC.count == cycle
end
