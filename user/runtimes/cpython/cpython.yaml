name: cpython
detect:
  - symbol: PyGC_Collect
debug_package: "{file}-dbg"

probes:
  # With the GIL, a whole collection is a pause.
  - phase: collect
    unless_symbol: _Py_MergeZeroLocalRefcount
    role: pause
    collection: true
    find:
      - begin: {usdt: "python:gc__start"}
        end: {usdt: "python:gc__done"}
        kind: {from: arg1, names: &generations [gen0, gen1, gen2]}
        confirmed: true
      - &by_symbol {function: gc_collect_main}
      - &incremental {function: _PyGC_Collect}
      - &by_string {string: &collecting "gc: collecting generation %d...*"}
    through: [gc_collect_region, gc_collect_increment, gc_collect_young, gc_collect_full,
              deduce_unreachable]
    # These loop over the generations, over objects with a tp_del, or only under gc.set_debug().
    brief: &brief [gc_collect_main, gc_select_generation, gc_list_merge, handle_legacy_finalizers,
                   move_legacy_finalizer_reachable]
    inside:
      # The root returns early if a collection is running or none is due, and its own argument is -1
      # for automatic ones. The test for gc.DEBUG_STATS comes after both, with the real generation.
      - &started
        confirm: started
        find:
          - {string: *collecting, use: call, at: guard, kind: {from: arg2, names: *generations}}
          - {call: invoke_gc_callback, in: parent, at: guard}
      - {step: invoke_gc_callback, optional: true}
      - {step: mark_at_start, optional: true}
      - step: update_refs
      - step: subtract_refs
      - step: move_unreachable
      - {step: untrack_tuples, optional: true}
      - {step: untrack_dicts, optional: true}
      - {step: move_legacy_finalizers, optional: true}
      - step: handle_weakrefs
        find:
          - function: [handle_weakrefs, handle_weakref_callbacks]
      - step: finalize_garbage
      - step: handle_resurrected_objects
      - {step: clear_weakrefs, optional: true}
      - step: delete_garbage
      - step: clear_freelists
        optional: true
        find:
          - function: [clear_freelists, _PyGC_ClearAllFreeLists, _PyObject_ClearFreeLists]

  # Without it, only the two stretches in which the world is stopped are.
  - phase: collect
    if_symbol: _Py_MergeZeroLocalRefcount
    collection: true
    find: [*by_symbol, *by_string]
    through: [gc_collect_internal, deduce_unreachable_heap]
    brief: *brief
    inside:
      - *started
      - pause: world_stopped
        find:
          - begin: {call: [stop_the_world, _PyEval_StopTheWorld], in: parent}
            end: {call: [start_the_world, _PyEval_StartTheWorld], in: parent, at: exit}
      - {step: invoke_gc_callback, optional: true}
      - step: stop_the_world
        numbered: true
        find:
          - function: [stop_the_world, _PyEval_StopTheWorld]
      - step: merge_queued_objects
        optional: true
        find:
          - function: [merge_queued_objects, merge_all_queued_objects,
                       _PyObject_MergePerThreadRefcounts]
      - {step: process_delayed_frees, optional: true}
      - step: gc_mark_alive_from_roots
      # These three names are the per-object visitors of one heap walker.
      - step: update_refs
        find:
          - {call: gc_visit_heaps, with: {arg2: update_refs}}
      - {step: gc_visit_thread_stacks, optional: true}
      - step: mark_heap
        find:
          - {call: gc_visit_heaps, with: {arg2: mark_heap_visitor}}
      - step: scan_heap
        find:
          - {call: gc_visit_heaps, with: {arg2: scan_heap_visitor}}
      - step: find_weakref_callbacks
        find:
          - function: find_weakref_callbacks
          - {call: clear_weakrefs, nth: 1}
      - step: start_the_world
        numbered: true
        find:
          - function: [start_the_world, _PyEval_StartTheWorld]
      - step: cleanup_worklist
      - step: call_weakref_callbacks
      - step: finalize_garbage
      - step: handle_resurrected_objects
      - step: clear_freelists
        find:
          - function: _PyGC_ClearAllFreeLists
      - step: clear_weakrefs
      - step: delete_garbage
      - {step: get_process_mem_usage, optional: true}

  - {counter: visit_reachable, mode: count, unless_symbol: _Py_MergeZeroLocalRefcount}
  # Profile-guided builds inline this one into most tp_traverse functions.
  - {counter: visit_decref, mode: count, lower_bound: true}
  - {counter: visit_move, mode: count, optional: true}
  - {counter: visit_clear_unreachable, mode: count, if_symbol: _Py_MergeZeroLocalRefcount}
  - {counter: visit_decref_unreachable, mode: count, if_symbol: _Py_MergeZeroLocalRefcount}
  - counter: gc_mark_enqueue
    mode: count
    optional: true
    find:
      - function: [gc_mark_enqueue_buffer_visitproc, gc_mark_enqueue_no_buffer_visitproc]
  - {counter: disable_deferred_refcounting, mode: count, if_symbol: _Py_MergeZeroLocalRefcount}
