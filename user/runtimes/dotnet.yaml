name: dotnet
detect:
  - symbol: coreclr_initialize

# libcoreclr is stripped, but keeps the formats of its stress log. It holds the collector twice,
# for workstation and for server, hence `each`.
probes:
  # The log call's sixth argument is the condemned generation.
  - collection: gc
    find:
      - string: "{ =========== BEGINGC*"
        each: true
        use: call
        at: guard
        kind: {from: arg6, names: [gen0, gen1, gen2]}

  # The JIT and the debugger suspend threads too, but only the collector does it through
  # GCToEEInterface::SuspendEE and RestartEE. Those are the functions between the collector's main
  # one and the runtime's own pair. In a background collection, another thread may restart.
  - phase: suspended
    role: pause
    find:
      - key: process
        begin: &gc_suspend
          call:
            call: &suspend {call: {string: "Thread::SuspendAllThreads() - Success*"}, use: function}
            use: function
            each: true
          in: &collector
            call: {string: "condemned generation num: %d*", each: true}
            use: function
            each: true
          use: callee
        end:
          call:
            call: &restart {call: {string: "ResumeAllThreads() - End*"}, use: function}
            use: function
            each: true
          in: *collector
          use: callee
  - phase: time_to_suspend
    find:
      - {call: *suspend, in: *gc_suspend}

  # From the end of a background collection's first pause to its second, for SUSPEND_FOR_GC_PREP.
  - phase: concurrent_mark
    role: concurrent
    find:
      - key: process
        begin:
          string: &restarting "Concurrent GC: Restarting EE*"
          each: true
          use: call
          at: guard
        end:
          call: {call: *gc_suspend, with: {arg1: 6}, use: function, each: true}
          in: {string: *restarting, each: true}

  - phase: other_suspension
    role: other
    find:
      - begin: *suspend
        end: *restart
        when: "arg1:u32 == 0" # SUSPEND_OTHER
