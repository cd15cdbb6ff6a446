name: ruby
detect:
  - symbol: ruby_init
usual_cause: automatic
own_count:
  - returned_by: rb_gc_count

define:
  # Ruby tests for a hook as each pause begins and ends, and as a collection starts. The numbers of
  # those events are part of its ABI. The function that runs the hooks is known by being given one.
  enter_event: {arg2: 0x2000000}
  run_hooks:
    call: "*"
    with: {ref: enter_event}
    in: {string: "during_gc != 0", each: true}
    use: callee

# A collection is many pauses: one starts it, and others continue its marking and lazy sweeping.
probes:
  - phase: start
    if_symbol: &named gc_start
    unless_symbol: &mjit mjit_call_p
    role: pause
    collection: true
    find:
      # Only a major collection clears the mark bits.
      - {call: &clear rgengc_mark_and_rememberset_clear, in: gc_start, use: function, kind: minor}
      - function: gc_start
    inside:
      # It returns early while the collector is disabled.
      - confirm: started
        find:
          - {call: [rb_vm_barrier, rb_gc_vm_barrier], in: parent}
      - note: major
        find:
          - {call: *clear, in: parent, kind: major}
      # Marking is inlined, but it comes first and Ruby reads its clock around it.
      - &mark
        phase: mark
        find:
          - begin: {call: current_process_time, in: parent, nth: 1}
            end: {call: gc_clock_end, in: parent}
      - &sweep
        phase: sweep
        outermost: true
        find:
          - function: [gc_sweep, gc_sweep_step]

  - phase: continue
    if_symbol: *named
    unless_symbol: *mjit
    role: pause
    find:
      - function: gc_continue
    inside:
      - &has_work
        confirm: has_work
        find:
          - {call: [rb_vm_barrier, rb_gc_vm_barrier, gc_sweep_step], in: parent}
      - *mark
      - *sweep

  - phase: finish
    if_symbol: *named
    unless_symbol: *mjit
    role: pause
    find:
      - function: gc_rest
    inside: [*has_work, *mark, *sweep]

  - phase: pause
    if_symbol: *mjit
    role: pause
    outermost: true
    find: &pause
      # 3.0 and 3.1 tell MJIT of every pause, through two functions that log their own names. Just
      # before that, a pause that will mark stops the other Ractors.
      - begin:
          - &barrier
            call:
              call: rb_native_cond_signal
              in: {string: vm_sync.c, each: true}
              use: function
              each: true
            in: {call: &enter {string: mjit_gc_start_hook}, use: function, each: true}
          - call: *enter
        end: &leave {call: {string: mjit_gc_exit_hook}}
      - begin: {call: gc_event_hook_body, with: {ref: enter_event}, at: guard}
        end: {call: gc_event_hook_body, with: &exit_event {arg2: 0x4000000}, at: guard}
      - begin: {call: {ref: run_hooks}, with: {ref: enter_event}, at: guard}
        end: {call: {ref: run_hooks}, with: *exit_event, at: guard}
    inside: &in_pause
      - collection: started
        find:
          - usdt: "ruby:gc__mark__begin"
          - {call: gc_event_hook_body, with: &start_event {arg2: 0x400000}, at: guard}
          - {call: {ref: run_hooks}, with: *start_event, at: guard}
      - note: minor
        find:
          - {call: rb_transient_heap_start_marking, when: "arg1:u32 == 0", kind: minor}
      - note: major
        find:
          - {call: rb_transient_heap_start_marking, when: "arg1:u32 != 0", kind: major}
      - phase: mark
        find:
          - begin: *barrier
            end: [&sweep_begin {usdt: "ruby:gc__sweep__begin"}, *leave]
      - phase: sweep
        outermost: true
        find:
          - begin: *sweep_begin
            end: {usdt: "ruby:gc__sweep__end"}
          - function: [gc_sweep, gc_sweep_step]

  # Stripped, and from after MJIT.
  - phase: pause
    if_symbol: rb_postponed_job_preregister
    unless_symbol: *named
    role: pause
    outermost: true
    find: *pause
    inside: *in_pause

  # GC.start, and its form in C. The table of built-ins has a function before its name.
  - note: GC.start
    during: true
    find:
      - {listed: gc_start_internal, distance: -16, cause: explicit}
  - note: rb_gc
    during: true
    find:
      - {function: [rb_gc, rb_gc_start], cause: explicit}

findings:
  full_kinds: [major]
  explicit_causes: [explicit]
  # Ruby 3.2 gives that many slots to each of its five sizes, from 40 to 640 bytes.
  size:
    setting: [RUBY_GC_HEAP_INIT_SLOTS, RUBY_GC_HEAP_0_INIT_SLOTS]
    usual: 10000
    aim: 1000000
    bytes: 1280
  advice:
    collects_too_often: >-
      Set `RUBY_GC_HEAP_INIT_SLOTS={advised_size} RUBY_GC_HEAP_0_INIT_SLOTS={advised_size}`; Ruby
      reads the second from 3.3 on. The heap then starts with that many slots, most often of 40
      bytes but up to 640, and pauses get longer.
    explicit_collections: >-
      Remove the calls of `GC.start`, and any of GC.disable with them. Garbage then waits for the
      next automatic collection.
