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
    bool enters; /* on a call, so the span that it begins is the innermost that begins there */
    bool tests_return; /* SLOT_LEFT and SLOT_RIGHT compare the return address, to select one call */
    bool shared;       /* it also fires on paths that did not come from the spot */
    bool early;        /* placed ahead of its return, so its op runs after the site's others */
};

struct placement {
    VEC(struct point) points;
    /* Functions that are timed too, or NULL. Other paths in them may share an end's probe. */
    const struct located *timed;
    bool frameless;    /* the ops name no frame, so they cannot use a tail callee's shared exits */
    bool ends;         /* the ops end a span, so a hit that finds none open does no harm */
    bool stays_inside; /* the function must be on the stack at the hit, so do not probe its calls */
    const char *caveat;
};

/* Each appends to the placement, from the binary's arena. */
int place_start(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error);
int place_finish(const struct spot *spot, struct operands operands, struct placement *placement,
                 struct error *error);
int place_guard(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error);

/* Finds the calls of a spot's function. False unless they are few, and provably its only way in. */
bool place_all_callers(const struct spot *function, struct located *callers);
/*
 * Times a function from its callers: from each call to the next emulated instruction, which is
 * often the next phase's call, so one hit serves both. False if that cannot be done.
 */
bool place_around_calls(const struct located *callers, struct operands operands,
                        struct placement *starts, struct placement *ends);
/*
 * Places probes on a callee's exits that act only when it returns to this call. Each point has the
 * callee's frame. False if the callee is in another file, or has a tail callee, which may be hot.
 */
bool place_in_callee(const struct code *code, const struct node *call, struct operands operands,
                     struct placement *placement);

/* Whether the kernel emulates the instructions of all the points from this index on. */
bool placement_is_cheap(const struct placement *placement, size_t first);
/* The skip_if of a probe on `from` that is to act only if control goes on to `to`. */
uint32_t place_skip_unless(const struct node *from, const struct node *to);
