# Every sort of locator, aimed at tests/fixtures/toy.c, so that the planner's fuzzer reaches them all.
name: toy
detect: [{section: .toy}, {symbol: toy_version}, {string: "toy: collecting\n"}]
probes:
  - phase: collect
    role: pause
    collection: true
    find:
      - begin: {usdt: "toy:gc_begin"}
        end: {usdt: "toy:gc_end"}
        kind: {from: arg1, names: [minor, major]}
      - {function: toy_collect, kind: {from: "arg1:i32", names: [minor, major]}}
      - {string: "toy: collecting\n"}
    inside:
      - {phase: mark, find: [{function: toy_mark}]}
      - {phase: young, find: [{call: toy_visit, with: {arg1: 0}}]}
      - {phase: old, find: [{call: toy_visit, nth: 2}]}
      - {phase: named, find: [{begin: {function: enter}, end: {function: leave}, name: arg1}]}
      - {note: counted, optional: true, find: [{increment: main, cause: counted}]}
  - phase: stepped
    find: [{function: toy_collect}]
    through: [toy_visit]
    inside:
      - step: toy_sweep
      - {step: visit, numbered: true, find: [{call: toy_visit}]}
  - {phase: toy_sweep}
  - {phase: clock, find: [{call: clock_gettime, in: now}]}
  - {phase: marked, find: [{marker: 1}]}
  - {phase: enumerated, find: [{function: spend, cause: {from: arg1, names_from: toy_descend}}]}
  - {counter: said, find: [{string: "toy: said*", use: call, each: true}]}
  - {counter: guarded, find: [{call: toy_descend, in: toy_descend, at: guard}]}
  - {gauge: heap_live_bytes, find: [{call: now, in: spend, nth: 1, value: next-load}]}
