/*
 * What to probe in one file, as plain data, and the account of how each rule was found or why not.
 * A plan is made in a sandbox, so a new member needs its lines in inspect/plan_message.c.
 */
#pragma once

#include "base/arena.h"
#include "binary/elf/elffile.h"
#include "binary/flow/variable.h"
#include "gctrace/ops.h"
#include "plan/labels.h"

#define SITE_MAX_LENGTH 16
#define PLAN_MAX_REGIONS 512
#define REGION_MAX_RANGES 1024

struct site {
    uint64_t address;
    uint64_t offset;    /* in the file */
    uint64_t semaphore; /* its offset in the file, or 0 */
    uint8_t length;     /* of the instruction */
    bool emulated;
    uint8_t gate; /* that of the lowest tier among its ops */
    VEC(struct gct_op) ops;
};

/* Ends a reason that a debug file could remove. The sandbox's parent adds where to get the file. */
#define REASON_NEEDS_DEBUG_FILE ", and its debug file was not found"

struct rule_result {
    const char *path;       /* of a phase; the plain name of anything else */
    const char *how;        /* NULL if it is missing */
    const char *reason;     /* why it is missing or, beside `how`, what it leaves out */
    size_t probes, stepped; /* all, and those that the kernel single-steps */
    enum gct_tier tier;
    uint16_t rule; /* only until the plan is finished, to find its gate */
    uint8_t gate;
    enum gct_role role;
    bool is_counter, lower_bound;
    unsigned lacks; /* of a missing rule: an enum lack for each figure that it would add to */
    string_vec needed_with_thread; /* as in its rule */
    bool expected; /* it should fire when its parent does, and have a row under this path */
};

typedef VEC(struct rule_result) result_vec;

enum region_type {
    REGION_SPAN,    /* the span of a phase or a step is open */
    REGION_PAUSE,   /* some pause is under way */
    REGION_CAUSE,   /* a call that gives collections their cause is running */
    REGION_COUNTER, /* a counted function is running */
    REGION_TYPES,
};

typedef VEC(struct range) range_vec;

/* Code that says what a thread is doing if any frame of its stack is in it, without a probe. */
struct region {
    enum region_type type;
    uint32_t label, kind;
    uint16_t rule, within;
    uint8_t gate, role;
    bool is_stretch; /* of a function, so the next phase of its parent ends it */
    bool collects;   /* each span is one collection */
    range_vec ranges;
};

typedef VEC(struct region) region_vec;

static inline bool region_is_pause(const struct region *region)
{
    return region->type == REGION_PAUSE ||
           (region->type == REGION_SPAN && !region->within && region->role == GCT_ROLE_PAUSE);
}

/* The names of the variables that a profile asks for. */
#define PLAN_OWN_COUNT "own count:"      /* of collections; their kind follows, if it has one */
#define PLAN_STARTED_FLAG "started flag" /* is set once the runtime can no longer copy its code */

struct plan {
    struct arena arena;
    const char *file;
    const char *runtime; /* NULL if the file has only --phase functions */
    VEC(struct site) sites;
    struct labels labels;       /* of its ops */
    const char *moving_setting; /* the setting that makes the runtime copy its code, or NULL */
    variable_vec variables;
    bool own_count_resets;   /* the runtime can set that count back to 0 */
    region_vec regions;      /* a parent comes before its children */
    const char *usual_cause; /* NULL unless every site of the other causes was found */
    result_vec results;
    bool has_collections, has_pauses;
    unsigned modes;                    /* a bit for each enum trace_mode that it has sites for */
    const char *refusals[TRACE_MODES]; /* why a mode's routines would misread this build; or NULL */
};

struct plan *plan_new(const char *file);
void plan_free(struct plan *plan);
