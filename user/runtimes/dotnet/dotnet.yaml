name: dotnet
detect:
  - symbol: coreclr_initialize
# A collector that DOTNET_GCName loads. The pauses are still libcoreclr's.
parts:
  - symbol: GC_VersionInfo

parallel: true

# libcoreclr is stripped, but keeps the formats of its stress log. So each function is found by a
# string that it logs, or by its calls of a function that has been found that way. The library holds
# the collector twice, for workstation and for server, hence `each`.
define:
  # The runtime's own pair of functions, which suspend and restart all threads for any reason.
  suspend_all_threads:
    string: ["Thread::SuspendAllThreads() - Success*", "Thread::SuspendRuntime() - Success*"]
  resume_all_threads: {string: ["ResumeAllThreads() - End*", "Thread::ResumeRuntime() - End*"]}
  runtime_suspend: {call: {ref: suspend_all_threads}, use: function}
  runtime_restart: {call: {ref: resume_all_threads}, use: function}

  # The collector's main function calls the one that chooses a generation.
  choose_generation: {string: "condemned generation num: %d*", each: true}
  collector: {call: {ref: choose_generation}, use: function, each: true}

  # The JIT and the debugger suspend threads too, but only the collector does it through
  # GCToEEInterface::SuspendEE and RestartEE. Of all callers of the runtime's pair, they are the
  # ones that the collector's main function calls.
  suspenders: {call: {ref: runtime_suspend}, use: function, each: true}
  restarters: {call: {ref: runtime_restart}, use: function, each: true}
  gc_suspend: {call: {ref: suspenders}, in: {ref: collector}, use: callee}
  gc_restart: {call: {ref: restarters}, in: {ref: collector}, use: callee}

  # A background collection logs this as its first pause ends. The same function begins the second
  # pause, by calling one that suspends with the reason 6, SUSPEND_FOR_GC_PREP.
  first_pause_ends: "Concurrent GC: Restarting EE*"
  background_mark: {string: {ref: first_pause_ends}, each: true}
  suspend_for_second_pause: {call: {ref: gc_suspend}, with: {arg1: 6}, use: function, each: true}

in_pause:
  - {ref: collector}

probes:
  # The log call's sixth argument is the condemned generation, and its seventh the reason.
  - collection: gc
    find:
      - string: &begin_gc "{ =========== BEGINGC*"
        each: true
        use: call
        at: guard
        kind: {from: arg6, names: &generations [gen0, gen1, gen2]}
        cause:
          from: arg7
          names: &reasons [automatic, explicit, low_memory, automatic, large_allocation,
                           out_of_space, out_of_space, explicit, stress, low_memory, explicit,
                           low_memory, automatic, low_memory, automatic, automatic, automatic,
                           explicit]
      # A loaded collector hands the runtime a struct: a count, the format, and then its arguments.
      - string: *begin_gc
        each: true
        use: next_call
        kind: {from: "[arg4+24]", names: *generations}
        cause: {from: "[arg4+32]", names: *reasons}

  - phase: suspended
    role: pause
    find:
      - key: process # in a background collection, another thread may restart
        begin: {ref: gc_suspend}
        end: {ref: gc_restart}
  - phase: time_to_suspend
    find:
      - {call: {ref: runtime_suspend}, in: {ref: gc_suspend}}

  # From the end of a background collection's first pause to the start of its second.
  - phase: concurrent_mark
    role: concurrent
    find:
      - key: process
        begin: &marking {string: {ref: first_pause_ends}, each: true, use: call, at: guard}
        end: {call: {ref: suspend_for_second_pause}, in: {ref: background_mark}}
      # .NET 6 has inlined that function.
      - key: process
        begin: *marking
        end: {call: {ref: gc_suspend}, with: {arg1: 6}, in: {ref: background_mark}}

  - phase: other_suspension
    role: other
    find:
      - begin: {ref: runtime_suspend}
        end: {ref: runtime_restart}
        when: "arg1:u32 == 0" # SUSPEND_OTHER

findings:
  next:
    alloc: dotnet-trace collect --process-id PID --profile gc-verbose
    stacks: dotnet-trace collect --process-id PID --profile gc-verbose
    types: dotnet-gcdump report --process-id PID
  full_kinds: [gen2]
  explicit_causes: [explicit]
  # In bytes. The default is the size of the CPU's largest cache.
  size:
    setting: [DOTNET_GCgen0size, COMPlus_GCgen0size]
    hexadecimal: true
    usual: 33554432
    aim: 268435456
    bytes: 1
    heap_thread: .NET Server GC
  advice:
    collects_too_often: >-
      Set `DOTNET_GCgen0size={advised_size}`, a number of bytes in hexadecimal. Pauses get longer if
      much of that survives.
    explicit_collections: >-
      Dispose of every object that holds a file or native memory where its use ends, and then remove
      the calls of `GC.Collect()`. Garbage then waits for the next automatic collection.
