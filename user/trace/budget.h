/*
 * Keeps the probes' cost under a share of the time, by arming the dearer tiers only part of it.
 *
 * Time earns credit. The essential sites are paid first, whatever they cost; what is left fills the
 * phases' bucket, and what overflows that fills the counters'. A tier that empties its bucket is
 * shut by the kernel, and armed again when the bucket is full. The bucket's size bounds what one
 * burst of hits can add to one pause.
 */
#pragma once

#include <stdbool.h>

#include "base/units.h"
#include "gctrace/maps.h"
#include "model/snapshot.h"

#define BUDGET_TICK_NS (100 * NS_PER_MS)

struct budget_terms {
    double share;       /* of the time; infinite for no limit */
    uint64_t window_ns; /* the phases' bucket holds at least what this much time earns */
};

struct budget {
    struct budget_terms terms;
    uint64_t settled_at;
    struct bucket_state {
        double credit_ns;
        uint64_t spent_ns;
        uint64_t shut_ns;
        uint64_t shut_since; /* 0 while it is open */
    } tiers[GCT_TIERS];
};

void budget_init(struct budget *budget, struct budget_terms terms, uint64_t now);
/* Updates the accounts and the kernel's limits, and notes the tiers that the kernel has shut. */
void budget_settle(struct budget *budget, struct gct_target *target, uint64_t now);

bool budget_is_open(const struct budget *budget, enum gct_tier tier);
bool budget_can_open(const struct budget *budget, enum gct_tier tier);
/* Call once the tier's probes are in place. */
void budget_open(struct budget *budget, struct gct_target *target, enum gct_tier tier,
                 uint64_t now);
/* For how long the tier has been shut, up to `now`. */
uint64_t budget_shut_ns(const struct budget *budget, enum gct_tier tier, uint64_t now);

/* The sums over all tiers. */
struct overhead budget_totals(const struct gct_target *target);
