name: sbcl
detect:
  - symbol: garbage_collect_generation
own_count:
  - variable: n_gcs

probes:
  - phase: stop_the_world
    role: pause
    otherwise: other_stop
    find:
      - begin: {function: gc_stop_the_world}
        end: {function: gc_start_the_world, at: exit}
    inside:
      - confirm: collects
        find: [{function: collect_garbage}]
      - phase: time_to_stop
        find: [{function: gc_stop_the_world}]
      - phase: collect_garbage
        collection: true
        inside:
          # It works up from generation 0. Each note replaces the last, so the oldest is the kind.
          - note: generation
            find:
              - function: garbage_collect_generation
                kind: {from: "arg1:i8", names: [gen0, gen1, gen2, gen3, gen4, gen5, gen6]}
          - phase: garbage_collect_generation
            inside:
              # Generation 6 is only marked, on another path.
              - phase: scavenge
                find:
                  - begin: {function: garbage_collect_generation}
                    end: {call: scan_binding_stack, in: garbage_collect_generation}
                    when: "arg1:i8 != 6"
              # By its call, because it ends in a jump to a function that runs for each region.
              - phase: cull_weak_hash_tables
                find: [{call: cull_weak_hash_tables, in: parent}]
              - phase: sweep_immobile_space
                optional: true
  - gauge: heap_before_bytes
    find: [{function: collect_garbage, value: "@bytes_allocated"}]
  - gauge: heap_after_bytes
    find: [{function: gc_start_the_world, value: "@bytes_allocated"}]
  - gauge: heap_limit_bytes
    find: [{function: collect_garbage, value: "@dynamic_space_size"}]

findings:
  next: {stacks: none}
  full_kinds: [gen5, gen6]
  stop_phases: [time_to_stop]
