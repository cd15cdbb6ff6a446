#include "trace/count_check.h"

#include "base/units.h"
#include "trace/live_code.h"

/*
 * The runtime and gctrace count a collection at different moments, so they can differ by one at the
 * first reading and by one at the last.
 */
#define UNDER_WAY 2
/* A count that rises faster is some other data, as after the runtime has freed its state. */
#define SHORTEST_COLLECTION_NS 100

static bool has_count(const struct plan *plan)
{
    return variable_find(&plan->variables, PLAN_OWN_COUNT) ||
           (plan->variables.len && runtime_named(plan->runtime)->count_collections);
}

static bool read_count(const struct mapped_module *mapped, const struct process *process,
                       uint64_t *count, bool *may_be_low)
{
    struct runtime_process runtime = live_code_runtime(mapped);
    bool is_variable = variable_find(runtime.variables, PLAN_OWN_COUNT);
    runtime.memory = memory_open(process, false);
    bool is_read = is_variable ? runtime_read(&runtime, PLAN_OWN_COUNT, count)
                               : runtime.runtime->count_collections(&runtime, count);
    memory_close(&runtime.memory);
    *may_be_low = !is_variable || mapped->plan->own_count_resets;
    return is_read;
}

void count_check_read(struct count_check *check, const struct program *program,
                      const struct gct_target *shared, const struct process *process)
{
    const struct mapped_module *mapped = NULL;
    vec_each(file, &program->mapped)
        mapped = !mapped && has_count(file->plan) ? file : mapped;
    uint64_t before = __atomic_load_n(&shared->collections, __ATOMIC_ACQUIRE);
    uint64_t reading;
    bool may_be_low;
    if (!mapped || !read_count(mapped, process, &reading, &may_be_low))
        return;
    uint64_t after = __atomic_load_n(&shared->collections, __ATOMIC_ACQUIRE);
    uint64_t now = monotonic_ns();
    if (!check->read_at && before != after)
        return;
    if (!check->read_at)
        *check = (struct count_check){.reading = reading, .ours_at = before};
    uint64_t gain = gained(reading, check->reading);
    if (gain > (now - check->read_at) / SHORTEST_COLLECTION_NS)
        return;
    check->may_be_low |= may_be_low || reading < check->reading;
    check->theirs += gain;
    check->reading = reading;
    check->read_at = now;
    check->ours_before = before - check->ours_at;
    check->ours_after = after - check->ours_at;
}

enum count_verdict count_check_verdict(const struct count_check *check)
{
    if (check->theirs > check->ours_after + UNDER_WAY)
        return COUNT_TOO_FEW;
    if (check->ours_before > check->theirs + UNDER_WAY)
        return check->may_be_low ? COUNT_UNCHECKED : COUNT_TOO_MANY;
    /* A difference that is too small to raise an alarm is no agreement either. */
    return check->read_at && check->theirs >= check->ours_before &&
                   check->theirs <= check->ours_after
               ? COUNT_AGREES
               : COUNT_UNCHECKED;
}
