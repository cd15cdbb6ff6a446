#include "export/words.h"

#include "export/page.h"

static const char *const loss_meanings[GCT_LOSSES] = {
    [GCT_ABANDONED] = "began and never ended, as when an exception unwinds the collector",
    [GCT_UNMATCHED_END] = "ended with no beginning, as when tracing starts inside a collection",
    [GCT_TOO_DEEP] = "nested too deeply to be timed",
    [GCT_MAP_FULL] = "did not fit in the kernel's tables, so the figures above are too low",
    [GCT_EVENTS_DROPPED] = "came faster than gctrace could read",
    [GCT_STACKS_DROPPED] = "came faster than gctrace could unwind",
    [GCT_UNREADABLE] = "could not be read from the process's memory",
};

static const char *const loss_nouns[GCT_LOSSES] = {
    [GCT_ABANDONED] = "span",       [GCT_UNMATCHED_END] = "span",   [GCT_TOO_DEEP] = "span",
    [GCT_MAP_FULL] = "measurement", [GCT_EVENTS_DROPPED] = "event", [GCT_UNREADABLE] = "value",
    [GCT_STACKS_DROPPED] = "stack",
};

const char *words_counted(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", human_count(count).text, noun, count == 1 ? "" : "s");
}

string_vec words_losses(struct arena *arena, const struct process_stats *process)
{
    string_vec lines = {0};
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        if (process->lost[loss])
            vec_push(arena, &lines,
                     arena_printf(arena, "%s %s",
                                  words_counted(arena, process->lost[loss], loss_nouns[loss]),
                                  loss_meanings[loss]));
    return lines;
}

/* Self times add up without counting a nested phase, or a pause inside one, twice. */
string_vec words_other_roles(struct arena *arena, const struct process_stats *process)
{
    uint64_t totals[GCT_ROLES] = {0};
    vec_each(phase, &process->phases)
        totals[phase->role] += phase->self_ns;
    string_vec items = {0};
    for (size_t role = GCT_ROLE_CONCURRENT; role < GCT_ROLES; role++)
        if (totals[role])
            vec_push(arena, &items,
                     arena_printf(arena, "%s %s (%s)", role_names[role],
                                  narrow_duration(totals[role]).text,
                                  narrow_share(totals[role], process->duration_ns).text));
    return items;
}
