#include "trace/guard.h"

#include "base/units.h"
#include "trace/live_code.h"

/* The two sides count at different moments of a collection, and one can be under way at each end.
 */
#define UNDER_WAY 2
/* A count that rises faster is some other data, as after the runtime has freed its state. */
#define SHORTEST_COLLECTION_NS 100

static bool read_count(const struct mapped_module *mapped, const struct process *process,
                       uint64_t *value)
{
    const struct variable *count = &mapped->plan->own_count.variable;
    if (!count->loads || !live_code_bias(mapped, value))
        return false;
    for (size_t i = 0; i < count->loads; i++)
        if (!process_read_number(process, *value + (uint64_t)count->offsets[i],
                                 i + 1 < count->loads ? sizeof(*value) : count->size, value))
            return false;
    return true;
}

void guard_read(struct guard *guard, const struct survey *survey, const struct gct_target *shared,
                const struct process *process)
{
    const struct mapped_module *mapped = NULL;
    vec_each(file, &survey->mapped)
        mapped = !mapped && file->plan->own_count.variable.loads ? file : mapped;
    uint64_t before = __atomic_load_n(&shared->collections, __ATOMIC_ACQUIRE), reading;
    if (!mapped || !read_count(mapped, process, &reading))
        return;
    uint64_t after = __atomic_load_n(&shared->collections, __ATOMIC_ACQUIRE), now = monotonic_ns();
    if (!guard->read_at && before != after)
        return;
    if (!guard->read_at)
        *guard = (struct guard){.reading = reading, .ours_at = before};
    uint64_t gain = gained(reading, guard->reading);
    if (gain > (now - guard->read_at) / SHORTEST_COLLECTION_NS)
        return;
    guard->may_be_low |= mapped->plan->own_count.resets || reading < guard->reading;
    guard->theirs += gain;
    guard->reading = reading;
    guard->read_at = now;
    guard->ours_before = before - guard->ours_at;
    guard->ours_after = after - guard->ours_at;
}

enum guard_verdict guard_verdict(const struct guard *guard)
{
    if (guard->theirs > guard->ours_after + UNDER_WAY)
        return GUARD_TOO_FEW;
    if (guard->ours_before > guard->theirs + UNDER_WAY)
        return guard->may_be_low ? GUARD_UNCHECKED : GUARD_TOO_MANY;
    /* A difference that is too small to raise an alarm is no agreement either. */
    return guard->read_at && guard->theirs >= guard->ours_before &&
                   guard->theirs <= guard->ours_after
               ? GUARD_AGREES
               : GUARD_UNCHECKED;
}
