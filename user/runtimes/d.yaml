name: d
detect:
  - symbol: thread_processGCMarks
  - string: core.internal.gc.impl.conservative.gc
debug_package: the -dbgsym package of its druntime

probes:
  - phase: fullcollect
    collection: true
    find:
      - {function: Gcx.fullcollect, kind: full}
    inside:
      # It returns early on an unregistered thread, and while a forked marker is still running.
      - confirm: swept
        find:
          - function: Gcx.sweep
      # As druntime counts it: the sweep runs with the other threads resumed.
      - pause: world_stopped
        find:
          - begin: {function: thread_suspendAll}
            end: {function: thread_resumeAll, at: exit}
      - phase: stop_the_world
        find:
          - function: thread_suspendAll
      # Which function marks depends on the options, and ldc inlines some of them.
      - phase: mark
        find:
          - begin: {function: thread_suspendAll, at: exit}
            end: {function: thread_resumeAll}
      - phase: start_the_world
        find:
          - function: thread_resumeAll
      - phase: sweep
        find:
          - function: Gcx.sweep
      - phase: minimize
        optional: true
        find:
          - function: Gcx.minimize
