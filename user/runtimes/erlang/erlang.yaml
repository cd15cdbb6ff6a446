name: erlang
detect:
  - symbol: erts_garbage_collect_nobump

define:
  # The function that hibernates a process has this string too.
  collector:
    call: {string: "%s, line %d: %T: Overrun stack and heap*", each: true}
    in: erts_garbage_collect_nobump
    use: callee
  # It frees the young heap itself. For a major collection, the collector does that.
  do_minor:
    call: {call: erts_deallocate_young_generation, use: function, each: true}
    in: {ref: collector}
    use: callee

probes:
  # Each Erlang process has its own heap, and only that process waits. A call collects nothing if it
  # hands a large heap over to a dirty scheduler, or if the process may not collect yet.
  - phase: garbage_collect
    role: assist
    collection: true
    find:
      - {ref: collector}
    inside:
      - confirm: minor
        find: [{call: {ref: do_minor}, in: parent, kind: minor}]
      - confirm: major
        find: [{call: erts_deallocate_young_generation, in: parent, kind: major}]
      - phase: do_minor
        optional: true
        find: [{call: {ref: do_minor}, in: parent}]

findings:
  next: {stacks: none}
  full_kinds: [major]
