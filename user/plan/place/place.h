/*
 * From a spot to the instructions that carry its probes.
 *
 * The kernel emulates a few instructions (such as direct calls, jumps and branches) and
 * single-steps the rest at four to fourteen times the cost. So a probe moves to an emulated
 * instruction wherever no work, no other path and no change to its operands lies in between.
 */
#pragma once

#include "plan/locate/locate.h"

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
    bool tests_return; /* its SLOT_LEFT and SLOT_RIGHT let it act for one call of its function */
    bool shared;       /* it also fires on paths that did not come from the spot */
    bool early; /* it stands for a return that is still to come, so it runs after the site's other
                   ops */
};

struct placement {
    VEC(struct point) points;
    /* Functions that are spans themselves, or NULL. Other paths in them may share an end's probe.
     */
    const struct located *timed;
    bool frameless;    /* so the exits of a tail callee, which has other callers, are of no use */
    bool ends;         /* a span, so a hit that finds none open does no harm */
    bool stays_inside; /* its function, which must be on the stack at the hit */
    const char *caveat;
};

/* Each appends to the placement, from the binary's arena. */
int place_start(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error);
int place_finish(const struct spot *spot, struct operands operands, struct placement *placement,
                 struct error *error);
int place_guard(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error);

/* Finds the calls of a spot's function if they are few, and provably all. */
bool place_all_callers(const struct spot *function, struct located *callers);
/*
 * Times a function from outside, at those calls. The call is emulated, and so is the next, so one
 * hit can end a phase and begin its neighbour. False if that cannot be done.
 */
bool place_around_calls(const struct located *callers, struct operands operands,
                        struct placement *starts, struct placement *ends);
/*
 * At the exits of the function that a call goes to, for that call alone. Each point has the frame
 * of the callee. False if the callee is not in this file, or has a tail callee, which may be hot.
 */
bool place_in_callee(const struct code *code, const struct node *call, struct operands operands,
                     struct placement *placement);

/* Whether the kernel emulates the instructions of all the points from this index on. */
bool placement_is_cheap(const struct placement *placement, size_t first);
/* The skip_if of a probe on `from` that is to act only if control goes on to `to`. */
uint32_t place_skip_unless(const struct node *from, const struct node *to);
