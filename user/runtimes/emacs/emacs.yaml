name: emacs
detect:
  - {string: "Garbage collecting...done", file: "*emacs*"}

define:
  collector: {string: "Garbage collecting...done"}
  # The test of garbage-collection-messages.
  started: {string: "Garbage collecting...", use: call, at: guard}
  # Of the functions that the collector calls, only the first to sweep moves data.
  sweep_strings:
    call: {call: memmove, use: function, each: true}
    in: {ref: collector}
    use: callee

probes:
  # It returns at once while collections are inhibited.
  - phase: garbage_collect
    role: pause
    collection: true
    find:
      - {ref: collector}
    inside:
      - confirm: started
        find: [{ref: started}]
      - phase: mark
        find:
          - begin: {ref: started}
            end: {call: {ref: sweep_strings}, in: {ref: collector}}
      - phase: sweep
        find:
          - begin: {call: {ref: sweep_strings}, in: {ref: collector}}
            # Where it reads the clock again, for gc-elapsed.
            end: {call: {call: clock_gettime, use: function, each: true}, in: {ref: collector}, nth: 2}
