name: julia
parallel: true
# libjulia has the same symbol, but only passes the call on.
detect:
  - {symbol: ijl_gc_collect, file: "libjulia-internal*"}

define:
  # Of the threads that ask at once, one gets true and collects.
  chosen: {call: jl_safepoint_start_gc, in: ijl_gc_collect, at: exit}
  collect: {call: _jl_gc_collect, in: ijl_gc_collect}
  sweeping: {call: [sweep_stack_pools, "jl_gc_sweep_stack_pools*"], in: _jl_gc_collect}

probes:
  - phase: stop_the_world
    role: pause
    collection: true
    find:
      - begin: {ref: chosen}
        end: {call: jl_safepoint_end_gc, in: ijl_gc_collect}
        when: "ret:i32 != 0"
    inside:
      - confirm: collects
        find: [{ref: collect}]
      - phase: time_to_stop
        find:
          - begin: {ref: chosen}
            end: {ref: collect}
      # After a full sweep it can run once more, in the same pause.
      - phase: collect
        find: [{ref: collect}]
        inside:
          - note: sweep_full
            find:
              - function: _jl_gc_collect
                at: exit
                kind: {from: "@prev_sweep_full", names: [incremental, full]}
          - phase: mark
            find:
              - begin: {function: _jl_gc_collect}
                end: {ref: sweeping}
          - phase: sweep
            find:
              - begin: {ref: sweeping}
                end: {function: _jl_gc_collect, at: exit}
  - gauge: heap_after_bytes
    find: [{call: jl_safepoint_end_gc, in: ijl_gc_collect, value: "@live_bytes"}]

findings:
  next: {stacks: none}
  full_kinds: [full]
  stop_phases: [time_to_stop]
