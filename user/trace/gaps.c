#include "trace/gaps.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/doubts.h"

static bool never_fired(const struct process_stats *process, const char *path)
{
    struct arena scratch = {0};
    const char *name = text_basename(path);
    const char *parent = arena_strndup(&scratch, path, (size_t)(name - 1 - path));
    bool is_absent = !process_has_phase_named(process, name) &&
                     process_has_phase_named(process, text_basename(parent));
    arena_release(&scratch);
    return is_absent;
}

static void add_role(struct arena *arena, struct process_stats *process, enum gct_role role,
                     double coverage)
{
    struct role_stats *row = NULL;
    vec_each(known, &process->roles)
        row = known->role == role ? known : row;
    if (!row)
        row = vec_push(arena, &process->roles, {.role = role, .coverage = 1});
    row->coverage = MIN(row->coverage, coverage);
}

static void add_result(struct arena *arena, struct process_stats *process,
                       const struct rule_result *result, double coverage)
{
    if (result->how && result->is_counter) {
        struct counter_stats *counter = process_counter(arena, process, result->path);
        counter->coverage = coverage;
        counter->lower_bound = result->lower_bound;
    }
    if (result->how && result->role)
        add_role(arena, process, result->role,
                 result->role == GCT_ROLE_PAUSE && !gct_is_essential(result->gate) ? 1 : coverage);
    /* A figure that is not measured at all must not also be marked as a lower bound. */
    unsigned unmeasured = (process->has_collections ? 0 : LACKS_COLLECTIONS) |
                          (process->has_pauses ? 0 : LACKS_PAUSES);
    if (result->reason)
        process_add_gap(arena, process, result->path, result->reason, result->lacks & ~unmeasured);
    /* A distorted collection leaves no rows, so the phase may have run in one. */
    if (!result->expected || !never_fired(process, result->path) || process_is_distorted(process))
        return;
    if (coverage < 1)
        process_add_gap(
            arena, process, result->path,
            "it never fired while the overhead budget had it armed: use --max-overhead none", 0);
    else
        vec_push(arena, &process->not_run, {arena_strdup(arena, result->path)});
}

static void check_own_count(struct arena *arena, struct process_stats *process,
                            const struct own_count *check)
{
    enum count_verdict verdict =
        process->has_collections ? own_count_verdict(check) : COUNT_UNCHECKED;
    process->has_own_count = verdict == COUNT_AGREES;
    if (verdict != COUNT_TOO_FEW && verdict != COUNT_TOO_MANY)
        return;
    process_add_gap(
        arena, process, "the runtime's own count",
        arena_printf(arena,
                     "it counted %s collections while gctrace counted %s, so the profile "
                     "does not fit this build; please report it",
                     human_count(check->theirs).text, human_count(check->ours_after).text),
        verdict == COUNT_TOO_FEW ? LACKS_EVERY_COUNT : LACKS_WORK);
}

static void check_balance(struct arena *arena, struct process_stats *process)
{
    bool has_paused = process->pauses.count || process->distorted.pauses.count ||
                      process->open_pauses.len || process->earlier_pauses.count;
    bool has_collected = process_collection_total(process);
    if (!process->has_collections || !process->has_pauses || process->has_own_count ||
        process->has_unseen)
        return;
    if (process->pauses.count && !has_collected)
        process_add_gap(
            arena, process, "collections",
            "there were pauses but no collection. Either one reached beyond the trace, or "
            "this build collects where gctrace has no probe",
            LACKS_COLLECTIONS);
    if (has_collected && !has_paused)
        process_add_gap(
            arena, process, "pauses",
            "there were collections but no pause. Either the trace began inside one, or "
            "this build pauses where gctrace has no probe",
            LACKS_PAUSES);
}

void gaps_describe(struct arena *arena, struct process_stats *process, const struct target *target,
                   const double *coverage)
{
    struct arena scratch = {0};
    process->has_roles = true;
    result_vec results = program_results(&scratch, &target->program);
    vec_each(result, &results)
        add_result(arena, process, result, coverage[result->gate]);
    arena_release(&scratch);
    vec_each(gap, &target->gaps)
        process_add_gap(arena, process, gap->name, gap->reason, gap->lacks);
    process->unprobed_ns = target->unprobed_ns;
    if (target->is_late && process->earlier_pauses.count)
        process_add_gap(arena, process, "the first collection",
                        "it had begun before the probes were in; gctrace -- COMMAND misses none",
                        LACKS_EVERY_COUNT);
    check_own_count(arena, process, &target->own_count);
    check_balance(arena, process);
}
