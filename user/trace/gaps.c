#include "trace/gaps.h"

#include <string.h>

#include "base/text.h"

/*
 * Whether a row's path ends in the ruling's, give or take a number or a name that shares the row.
 */
static bool has_row(const struct process_stats *process, const char *name, size_t length)
{
    vec_each(phase, &process->phases)
        for (const char *at = text_basename(phase->path); at;
             at = strchr(at, '+') ? strchr(at, '+') + 1 : NULL)
            if (strncmp(at, name, length) == 0 && strchr("#+", at[length]))
                return true;
    return false;
}

static bool never_fired(const struct process_stats *process, const char *path)
{
    const char *name = text_basename(path), *parent = name - 1;
    while (parent > path && parent[-1] != '/')
        parent--;
    return !has_row(process, name, strlen(name)) &&
           has_row(process, parent, (size_t)(name - 1 - parent));
}

static void add_missing(struct arena *arena, struct process_stats *process, const char *name,
                        const char *reason, bool warning)
{
    process_add_missing(arena, process, name, reason)->warning = warning;
}

static void add_ruling(struct arena *arena, struct process_stats *process,
                       const struct ruling *ruling, double coverage)
{
    if (ruling->how && ruling->is_counter) {
        struct counter_stats *counter = process_counter(arena, process, ruling->path);
        counter->coverage = coverage;
        counter->lower_bound = ruling->lower_bound;
    }
    bool few_collections = ruling->counts_collections && process->has_collections,
         few_pauses = ruling->counts_pauses && process->has_pauses;
    process->collections_lower_bound |= few_collections;
    process->pauses_lower_bound |= few_pauses;
    if (ruling->reason)
        add_missing(arena, process, ruling->path, ruling->reason, few_collections || few_pauses);
    if (!ruling->expected || !never_fired(process, ruling->path))
        return;
    if (coverage < 1)
        add_missing(
            arena, process, ruling->path,
            "it never fired while the overhead budget had it armed: use --max-overhead none",
            false);
    else
        vec_push(arena, &process->not_run, {arena_strdup(arena, ruling->path)});
}

static void check_own_count(struct arena *arena, struct process_stats *process,
                            const struct guard *guard)
{
    enum guard_verdict verdict = process->has_collections ? guard_verdict(guard) : GUARD_UNCHECKED;
    process->has_own_count = verdict == GUARD_AGREES;
    if (verdict != GUARD_TOO_FEW && verdict != GUARD_TOO_MANY)
        return;
    process->collections_lower_bound |= verdict == GUARD_TOO_FEW;
    process->pauses_lower_bound |= verdict == GUARD_TOO_FEW && process->has_pauses;
    add_missing(arena, process, "the runtime's own count",
                arena_printf(arena,
                             "it counted %s collections while gctrace counted %s, so the profile "
                             "does not fit this build; please report it",
                             human_count(guard->theirs).text, human_count(guard->ours_after).text),
                true);
}

static void check_balance(struct arena *arena, struct process_stats *process)
{
    bool has_paused =
        process->pauses.count || process->distorted.pauses.count || process->open_pauses.len;
    bool has_collected = process_collection_total(process);
    if (!process->has_collections || !process->has_pauses || process->has_own_count)
        return;
    if (process->pauses.count && !has_collected)
        add_missing(arena, process, "collections",
                    "there were pauses but no collection. Either one reached beyond the trace, or "
                    "this build collects where gctrace has no probe",
                    true);
    if (has_collected && !has_paused)
        add_missing(arena, process, "pauses",
                    "there were collections but no pause. Either the trace began inside one, or "
                    "this build pauses where gctrace has no probe",
                    true);
}

void gaps_describe(struct arena *arena, struct process_stats *process, const struct target *target,
                   const double *coverage)
{
    struct arena scratch = {0};
    ruling_vec rulings = survey_rulings(&scratch, &target->survey);
    vec_each(ruling, &rulings)
        add_ruling(arena, process, ruling, coverage[ruling->tier]);
    arena_release(&scratch);
    vec_each(caveat, &target->caveats) {
        add_missing(arena, process, caveat->subject, caveat->reason, caveat->gravity > MAY_LACK);
        process->collections_lower_bound |= caveat->gravity == LACKS && process->has_collections;
        process->pauses_lower_bound |= caveat->gravity == LACKS && process->has_pauses;
    }
    check_own_count(arena, process, &target->guard);
    check_balance(arena, process);
}
