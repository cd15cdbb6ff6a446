/*
 * The hot gate's part of a budget. Its probes distort what the others measure, so it has its own
 * credit, which it spends in bursts or on whole collections.
 */
#pragma once

#include <stdbool.h>

#include "base/units.h"
#include "gctrace/maps.h"

/* Collections are not announced, so gctrace has to look for the chosen one this often. */
#define HOT_LOOK_NS (10 * NS_PER_MS)

struct hot_budget {
    double credit_ns;
    uint64_t next_collection;                  /* the one after which the next window may open */
    uint64_t spent_before, collections_before; /* the latest window */
    double collection_ns;                      /* what a collection cost in it */
};

/* Whether its windows are whole collections. */
static inline bool hot_counts_by_collection(const struct gct_target *shared)
{
    return shared->calls.labels[0];
}

struct hot_budget hot_budget_full(void);
/* Takes as much of the credit as it has room for, and returns that. */
double hot_budget_save(struct hot_budget *hot, double offered_ns);

bool hot_budget_is_due(const struct hot_budget *hot, const struct gct_target *shared,
                       uint64_t collections, bool is_in_pause);
/* `needs_window` if windowed gates are armed only for its sake. */
void hot_budget_open(struct hot_budget *hot, struct gct_target *shared, uint64_t collections,
                     bool needs_window);
bool hot_budget_is_spent(const struct hot_budget *hot, const struct gct_target *shared);
/* `income_ns` is what the whole trace has earned, and `chance` is random, from 0 to 1. */
void hot_budget_close(struct hot_budget *hot, struct gct_target *shared, uint64_t collections,
                      double income_ns, double chance);
