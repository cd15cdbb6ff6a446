/*
 * The one list of modes: the options that add to a trace, such as --alloc. A mode's number is its
 * bit in a planner and in a plan, and the index of its routine in the kernel.
 */
#pragma once

/* What a profile's rules can do for a mode. */
enum mode_rules {
    TAKES_NO_RULES,
    TAKES_RULES,    /* those with `mode: NAME` are planned only when it is on */
    TAKES_ROUTINES, /* and such a rule can be a `routine`; see user/runtimes/runtime.h */
};

/* Each NAME is implemented by NAME_mode, in user/modes/NAME.c. */
#define EACH_MODE(MODE)                       \
    MODE(MODE_COUNT, count, TAKES_RULES)      \
    MODE(MODE_ALLOC, alloc, TAKES_ROUTINES)   \
    MODE(MODE_TYPES, types, TAKES_ROUTINES)   \
    MODE(MODE_STACKS, stacks, TAKES_NO_RULES) \
    MODE(MODE_SAMPLE, sample, TAKES_NO_RULES) \
    MODE(MODE_EVENTS, events, TAKES_NO_RULES)

#define MODE_ENUMERATOR(id, name, rules) id,

enum trace_mode {
    MODE_ALWAYS, /* of a rule that belongs to no mode */
    EACH_MODE(MODE_ENUMERATOR) TRACE_MODES,
};
