# Chez Scheme, and Racket, which runs on it.
name: chez
parallel: true
detect:
  - symbol: S_do_gc

probes:
  - phase: collect
    role: pause
    collection: true
    find:
      # Its last call can be a jump, to a function that programs also use.
      - begin: {function: S_do_gc}
        end: {call: Sunlock_object, in: S_do_gc}
        kind: {from: arg1, names: [gen0, gen1, gen2, gen3, gen4]}
    # There is a copy of the collector for each job.
    inside:
      - {phase: gc_011, optional: true, find: [{function: S_gc_011}]}
      - {phase: gc_ocd, optional: true, find: [{function: S_gc_ocd}]}
      - {phase: gc_par, optional: true, find: [{function: S_gc_par}]}
      - {phase: gc_oce, optional: true, find: [{function: S_gc_oce}]}

findings:
  next: {stacks: none}
  full_kinds: [gen4]
