/* Profile + binary -> plan. */
#pragma once

#include "binary/binary.h"
#include "plan/plan.h"
#include "profile/catalog.h"

#define MAX_USER_FUNCTIONS 64

/* What the user asked for; the same for every file of a run. */
struct planner {
    const struct catalog *catalog;
    string_vec functions; /* those of --phase, then those of --count */
    size_t phase_count;
    unsigned modes; /* a bit for each enum trace_mode */
    string_vec debug_directories;
};

struct identity {
    const struct profile *profile; /* the first that recognises the file, or NULL */
    bool is_part;                  /* it has more code of a runtime that another file holds */
};

struct identity planner_detect(const struct planner *planner, struct binary *binary,
                               bool is_executable);
/* The profile that the user named, if any of its rules is found in the file. Else NULL. */
const struct profile *planner_fit(const struct planner *planner, struct binary *binary);

/*
 * Plans the profile, if any, and those of planner->functions that have their bit in *wanted. Clears
 * the bits of the ones that this file has.
 */
struct plan *planner_plan(const struct planner *planner, struct binary *binary,
                          const struct profile *profile, uint64_t *wanted, struct error *error);

/* The calls of the hook that a dynamic loader offers debuggers. NULL if the file is no loader. */
struct plan *planner_plan_loader(struct binary *binary);
