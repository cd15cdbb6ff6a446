name: d
parallel: true
detect:
  - symbol: thread_processGCMarks
  # The escape keeps these words out of gctrace's own file, which holds this one.
  - string: "\x20- select gc implementation (default = conservative)*"
own_count:
  - variable: conservative.gc.numCollections

# DMD, and LDC up to 1.28, pass the arguments after `this` in reverse. A call of newPool(1, false)
# shows which order a build has.
define:
  makes_pools: {call: Gcx.newPool, in: Gcx.smallAlloc}
  in_order: {call: Gcx.newPool, in: Gcx.smallAlloc, with: {arg2: 1, arg3: 0}}
  reversed: {call: Gcx.newPool, in: Gcx.smallAlloc, with: {arg2: 0, arg3: 1}}

probes:
  - phase: fullcollect
    collection: true
    find:
      - {function: Gcx.fullcollect, internal: true, kind: full}
    inside:
      # It returns early on an unregistered thread, and while a forked marker is still running.
      - confirm: swept
        find:
          - function: Gcx.sweep
      # As druntime counts it: the sweep runs with the other threads resumed.
      - pause: world_stopped
        find:
          - begin: {call: thread_suspendAll, in: parent}
            end: {call: thread_resumeAll, in: parent, at: exit}
          - begin: {function: thread_suspendAll}
            end: {function: thread_resumeAll, at: exit}
      - phase: stop_the_world
        find:
          - {call: thread_suspendAll, in: parent}
          - function: thread_suspendAll
      # Which function marks depends on the options, and ldc inlines some of them.
      - phase: mark
        find:
          - begin: {call: thread_suspendAll, in: parent, at: exit}
            end: {call: thread_resumeAll, in: parent}
          - begin: {call: Gcx.prepare, in: parent}
            end: {call: thread_resumeAll, in: parent}
      - phase: start_the_world
        find:
          - {call: thread_resumeAll, in: parent}
          - function: thread_resumeAll
      - phase: sweep
        find:
          - {function: Gcx.sweep, internal: true}
      - phase: minimize
        optional: true
        find:
          - {function: Gcx.minimize, internal: true}

  # Every allocation ends in one of these two. gc_malloc and gc_qalloc miss some.
  - routine: allocate_d_bin
    mode: alloc
    if_found: {ref: in_order}
    find:
      - {function: Gcx.smallAlloc, operands: [arg2]}
  - routine: allocate_large
    mode: alloc
    if_found: {ref: in_order}
    find:
      - {function: Gcx.bigAlloc, operands: [arg2, 4096]}
  - routine: allocate_d_bin
    mode: alloc
    if_found: {ref: reversed}
    find:
      - {function: Gcx.smallAlloc, operands: [arg5]}
  - routine: allocate_large
    mode: alloc
    if_found: {ref: reversed}
    find:
      - {function: Gcx.bigAlloc, operands: [arg5, 4096]}
  # A block that grows in place sets one byte of the page table for each page that it gains.
  - routine: grow
    mode: alloc
    if_found: {ref: makes_pools}
    find:
      - call: memset
        in: {function: [ConservativeGC.extendNoSync, ConservativeGC.reallocNoSync], each: true}
        each: true
        operands: [arg3, 4096]
