name: r
detect:
  - symbol: R_gc

probes:
  # It returns at once while the collector is switched off.
  - phase: collect
    role: pause
    collection: true
    find:
      - string: "Garbage collection %d = %d"
    inside:
      # The test of gcinfo(), whose message says how many old generations were collected.
      - confirm: level
        find:
          - string: " (level %d) ... "
            use: call
            at: guard
            kind: {from: arg2, names: [level0, level1, level2]}

findings:
  next: {stacks: none}
  full_kinds: [level2]
