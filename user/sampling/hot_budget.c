#include "sampling/hot_budget.h"

#include <math.h>
#include <sys/param.h>

/* What hot probes may add to one pause: in a burst, and in a collection that is being counted. */
#define BURST_NS 20e6
#define COLLECTION_NS 40e6
#define MOST_COLLECTIONS 16
#define MOST_DEBT_NS 100e6

struct hot_budget hot_budget_full(void)
{
    return (struct hot_budget){.credit_ns = BURST_NS};
}

double hot_budget_save(struct hot_budget *hot, double offered_ns)
{
    double taken_ns = fmin(offered_ns, BURST_NS - hot->credit_ns);
    hot->credit_ns += taken_ns;
    return taken_ns;
}

bool hot_budget_is_due(const struct hot_budget *hot, const struct gct_target *shared,
                       uint64_t collections, bool is_in_pause)
{
    bool is_full = hot->credit_ns >= BURST_NS;
    if (!hot_counts_by_collection(shared))
        return is_full;
    /* An open pause is most likely a long one. It would use up the credit, and not be whole. */
    return !is_in_pause &&
           (is_full || (hot->credit_ns >= 0 && collections >= hot->next_collection));
}

void hot_budget_open(struct hot_budget *hot, struct gct_target *shared, uint64_t collections,
                     bool needs_window)
{
    hot->spent_before = shared->gates[GCT_HOT_GATE].spent_ns;
    hot->collections_before = collections;
    /* No collection is under way that the first arming could have missed a part of. */
    if (!(shared->arming.broken & GCT_HOT_BIT))
        shared->calls.armed_epoch = shared->arming.epoch + 1;
    double fitting = BURST_NS / hot->collection_ns;
    if (!hot_counts_by_collection(shared) || (fitting > MOST_COLLECTIONS && !needs_window))
        return;
    shared->calls.collections_left = (uint32_t)fmin(fmax(fitting, 2), MOST_COLLECTIONS);
    shared->calls.allowance_ns = (uint64_t)COLLECTION_NS;
    shared->gates[GCT_HOT_GATE].limit_ns = hot->spent_before + shared->calls.allowance_ns;
}

bool hot_budget_is_spent(const struct hot_budget *hot, const struct gct_target *shared)
{
    return !(shared->arming.armed & GCT_HOT_BIT) || hot->credit_ns < -MOST_DEBT_NS;
}

/* The next window is chosen by a collection's number, so quiet times get no more of them. */
void hot_budget_close(struct hot_budget *hot, struct gct_target *shared, uint64_t collections,
                      double income_ns, double chance)
{
    double cost_ns = (double)(shared->gates[GCT_HOT_GATE].spent_ns - hot->spent_before),
           until_repaid = (double)collections * cost_ns / income_ns;
    hot->collection_ns = cost_ns / (double)MAX(gained(collections, hot->collections_before), 1);
    hot->next_collection = collections + (uint64_t)(until_repaid * (0.75 + chance));
    shared->calls.allowance_ns = 0;
    shared->arming.broken |= GCT_HOT_BIT;
}
