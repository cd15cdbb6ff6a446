# Every key of the first released profile format. It must load in every later release.
name: sample
fallback: true
debug_package: "{file}-dbg"
detect: [{symbol: collect}, {section: .sample}, {string: "sample*"}]
probes:
  - phase: collect
    role: pause
    collection: true
    outermost: true
    otherwise: other
    through: [inner]
    if_symbol: present
    unless_symbol: absent
    find:
      - begin: {usdt: "sample:begin"}
        end: {usdt: "sample:end", time: arg1}
        kind: {from: "arg1:i32", names: [minor, major]}
        cause: {from: arg2, names_from: cause_name}
        confirmed: true
      - {function: [collect, collect_all], each: true, when: "[arg1+8]:u8 != 0", kind: full}
      - {string: collecting, use: callee}
      - begin: [{call: enter}, {call: enter_again}]
        end: {call: {string: leaving}, in: {function: collect}, at: exit}
        name: "[[arg1+8]+4]"
    inside:
      - {confirm: started, find: [{increment: read_runs}, {call: log, in: parent, at: guard}]}
      - {note: state, optional: true, find: [{call: start, kind: {from: next-load, names: [a]}}]}
      - {pause: stopped, find: [{begin: {call: stop}, end: {call: start, at: exit}}]}
      - {step: mark, numbered: true, find: [{call: walk, nth: 2, with: {arg2: visit, arg3: 1}}]}
  - {phase: marking, role: concurrent, find: [{function: mark, key: process}]}
  - {phase: helping, role: assist, find: [{function: assist, key: r14}]}
  - {phase: waiting, role: stall}
  - {collection: done, find: [{function: finish, kind: major, cause: {from: arg1}}]}
  - {counter: moved, mode: count, lower_bound: true, find: [{marker: -42}]}
  - {gauge: heap_after_bytes, find: [{function: size, at: exit, value: ret}]}
  - {routine: allocate, mode: alloc, find: [{function: alloc, operands: [arg1, 16]}]}
