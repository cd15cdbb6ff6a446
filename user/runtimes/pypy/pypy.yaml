name: pypy
detect:
  - symbol: pypy_setup_home

# PyPy is stripped, but it calls debug_start(NAME) and debug_stop(NAME) around each section whether
# or not PYPYLOG is set. Of the two functions that get the name, the first starts the section.
probes:
  - phase: gc-minor
    role: pause
    collection: true
    find:
      - begin: {string: gc-minor, use: call, nth: 1}
        end: {string: gc-minor, use: call, nth: 2}
        kind: minor
    inside:
      - phase: gc-minor-walkroots
        find:
          - begin: {string: gc-minor-walkroots, use: call, nth: 1}
            end: {string: gc-minor-walkroots, use: call, nth: 2}

  - phase: gc-collect-step
    role: pause
    find:
      - begin: {string: gc-collect-step, use: call, nth: 1}
        end: {string: gc-collect-step, use: call, nth: 2}
        kind: {from: next-load, names: [scanning, marking, sweeping, finalizing]}

  # This section marks the end of a major collection; it is not its length.
  - collection: gc-collect-done
    find:
      - {string: gc-collect-done, use: call, nth: 1, kind: major}

  # Runs once, at start-up, to choose the nursery's size.
  - phase: gc-hardware
    find:
      - begin: {string: gc-hardware, use: call, nth: 1, each: true}
        end: {string: gc-hardware, use: call, nth: 2, each: true}

  # _trace_drag_out is inlined into these, so each call is one object traced, or one root.
  - counter: trace_drag_out
    mode: count
    if_symbol: &traces pypy_g_trace__gc_callback__trace_drag_out
    find: [{function: *traces}]
  - counter: trace_slow_path_drag_out
    mode: count
    if_symbol: *traces
    find: [{function: pypy_g__trace_slow_path__gc_callback__trace_drag_out}]
  - counter: trace_partial_drag_out
    mode: count
    if_symbol: *traces
    find: [{function: pypy_g_trace_partial__gc_callback__trace_drag_out}]
  - counter: trace_drag_out1
    mode: count
    if_symbol: *traces
    find: [{function: pypy_g_IncrementalMiniMarkGC__trace_drag_out1}]
  # Without names the family is still known as a whole: only it stores the forwarding marker.
  - counter: drag_out_family
    mode: count
    find: [{marker: -42, each: true}]
  - counter: jitframe_trace
    mode: count
    find: [{function: pypy_g_jitframe_trace__gc_callback__trace_drag_out}]

findings:
  next: {stacks: none}
