/*
 * From a spot to the instructions that carry its probes.
 *
 * The kernel emulates a few instructions (such as direct calls, jumps and branches) and
 * single-steps the rest at about four times the cost. So a probe moves to an emulated instruction
 * wherever no work, no other path and no change to its operands lies in between.
 */
#pragma once

#include "plan/locate.h"

enum operand_slot {
    SLOT_VALUE, /* an amount, a span's name, or the time of its end */
    SLOT_KIND,
    SLOT_CAUSE,
    SLOT_LEFT,
    SLOT_RIGHT,
    SLOT_KEY,
    SLOT_ARGUMENTS, /* of a routine */
    SLOTS = SLOT_ARGUMENTS + GCT_ROUTINE_OPERANDS,
};

struct operands {
    struct gct_operand at[SLOTS];
};

struct point {
    const struct insn *insn;
    struct operands operands;
    struct frame frame;
    uint64_t semaphore;
    uint32_t skip_if;
    int32_t return_distance;
    bool enters; /* it is on a call, so what it begins lies inside all else that begins there */
    bool shared; /* it also fires on paths that did not come from the spot */
    bool early;  /* it stands for a return that is still to come, so it runs after the site's other
                    ops */
};

struct placement {
    VEC(struct point) points;
    bool frameless; /* so the exits of a tail callee, which has other callers, are of no use */
    const char *caveat;
};

/* Each appends to the placement, from the binary's arena. */
int place_start(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error);
int place_finish(const struct spot *spot, struct operands operands, struct placement *placement,
                 struct error *error);
int place_guard(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error);

/* Finds the function's calls if they are few, and provably all. */
bool place_all_callers(struct code *code, struct located *callers);
/*
 * Times a function from outside, at those calls. The call is emulated, and so is the next, so one
 * hit can end a phase and begin its neighbour. False if that cannot be done.
 */
bool place_around_calls(const struct located *callers, struct operands operands,
                        struct placement *starts, struct placement *ends);

/* The skip_if of a probe on `from` that is to act only if control goes on to `to`. */
uint32_t place_skip_unless(const struct node *from, const struct node *to);
