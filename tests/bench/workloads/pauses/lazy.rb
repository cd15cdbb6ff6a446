# Short Ruby pauses: minor collections of a small heap, and the steps of their lazy sweeping.
require ARGV[0]

while next_batch
  cycle = GC.count
  Object.new while GC.count == cycle
end
