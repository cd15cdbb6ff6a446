name: ruby
detect:
  - symbol: ruby_init
debug_package: "{file}-dbgsym"

# A collection is many pauses: one starts it, and others continue its marking and lazy sweeping.
probes:
  - phase: start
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
    unless_symbol: *mjit
    role: pause
    find:
      - function: gc_rest
    inside: [*has_work, *mark, *sweep]

  # Releases with MJIT tell it of every pause, through two functions that log their own names.
  # Just before that, a pause that will mark stops the other Ractors.
  - phase: pause
    if_symbol: *mjit
    role: pause
    outermost: true
    find:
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
    inside:
      - collection: started
        find:
          - usdt: "ruby:gc__mark__begin"
      - phase: mark
        find:
          - begin: *barrier
            end: [&sweep_begin {usdt: "ruby:gc__sweep__begin"}, *leave]
      - phase: sweep
        find:
          - begin: *sweep_begin
            end: {usdt: "ruby:gc__sweep__end"}
