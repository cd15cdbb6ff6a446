name: php
detect:
  - symbol: zend_gc_collect_cycles

usual_cause: automatic

moves_code:
  setting: opcache.huge_code_pages
  until: php_get_module_initialized

# Each request starts again from 0.
own_count:
  - {increment: zend_gc_get_status, in: zend_gc_collect_cycles, resets: true}

probes:
  # A call returns early if there are no roots, and runs again if it has called destructors. So a
  # run is where the collector counts one for gc_status().
  - phase: collect_cycles
    role: pause
    outermost: true
    find:
      - function: zend_gc_collect_cycles
    inside:
      - confirm: started
        find: &run
          - increment: zend_gc_get_status
      - collection: run
        find: *run
  - note: gc_collect_cycles
    during: true
    find:
      - {listed: gc_collect_cycles, cause: explicit}
  - counter: objects_collected
    find:
      - {function: zend_gc_collect_cycles, at: exit, value: "ret:i32"}

findings:
  explicit_causes: [explicit]
  advice:
    # Where any cycle was freed, garbage would pile up until memory_limit ended the program.
    full_collections_free_little:
      unless: objects_freed
      text: >-
        Call `gc_disable()` for the work that builds much data, and gc_enable() after it. No cycle is
        freed in between, and this trace saw none.
    cyclic_garbage: >-
      Break the cycle: where the owner outlives the object, hold the reference back to it with
      `WeakReference`; or unset that after use. The objects are then freed at once, without a collection.
    explicit_collections:
      - >-
        Break the cycles that left {objects_freed} objects for the collector, and then remove the
        calls of `gc_collect_cycles()`.
      - >-
        Remove the calls of `gc_collect_cycles()`, and any of gc_disable() with them. Cycles then
        wait until the buffer of roots is full.
