# Just what bpftrace can time in Debian's CPython: the two functions that are not inlined.
name: two_functions
detect:
  - symbol: PyGC_Collect

probes:
  - phase: collect
    role: pause
    collection: true
    find:
      - function: gc_collect_main
    inside:
      - phase: deduce_unreachable
        find:
          - function: deduce_unreachable
