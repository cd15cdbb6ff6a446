name: moarvm
parallel: true
detect:
  - symbol: MVM_gc_enter_from_allocator

probes:
  # The thread that wins the race to start a run coordinates it; the losers are not counted.
  - phase: gc
    role: pause
    collection: true
    find:
      - function: MVM_gc_enter_from_allocator
    inside:
      - confirm: coordinates
        find:
          - function: MVM_gc_collect
            when: "arg2:u8 == 0"
            kind: {from: "arg3:u8", names: [nursery, full]}
      - phase: stop_the_world
        find:
          - begin: {function: MVM_gc_enter_from_allocator}
            end: {function: MVM_gc_collect_free_stables}
      # Call sites, because these functions end in tail calls to free() and the like.
      - phase: collect
        find:
          - call: MVM_gc_collect
      - phase: gen2_roots_cleanup
        optional: true
        find:
          - call: MVM_gc_root_gen2_cleanup
      - phase: free_gen2
        find:
          - call: MVM_gc_collect_free_gen2_unmarked
      - phase: free_nursery
        find:
          - call: MVM_gc_collect_free_nursery_uncopied

  # One thread frees the nursery of another that is blocked.
  - counter: stolen_work
    find:
      - {call: MVM_gc_collect_free_nursery_uncopied, when: "arg1 != arg2"}
  - counter: deopt_one
    find:
      - function: MVM_spesh_deopt_one
  - counter: deopt_all
    find:
      - function: MVM_spesh_deopt_all
  # On-stack replacement is inlined into a poll that runs far more often. The test for the
  # profiler runs once for each replacement.
  - counter: osr
    find:
      - {call: MVM_profiler_log_osr, at: guard}

  - counter: mark_collectable
    mode: count
    find:
      - function: MVM_gc_mark_collectable
  # Frames on the heap and on the call stack. One that the specializer inlined is not a frame.
  - counter: call_frames
    mode: count
    find:
      - function: MVM_gc_root_add_frame_roots_to_worklist

  - routine: free_nursery_objects
    mode: types
    find:
      - {function: MVM_gc_collect_free_nursery_uncopied, operands: [arg2, arg3]}
  # Freeing an old object is inlined too, and tests for the profiler once for each.
  - routine: free_old_object
    mode: types
    find:
      - call: MVM_profiler_log_gc_deallocate
        in: MVM_gc_collect_free_gen2_unmarked
        at: guard
        operands: [arg2]

findings:
  next: {stacks: none}
