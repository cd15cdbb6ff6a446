#include "report/common/words.h"

#include <string.h>

#include "base/text.h"
#include "report/common/evidence_words.h"
#include "report/common/narrow.h"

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

string_vec words_gauges(struct arena *arena, const struct process_stats *process)
{
    string_vec items = {0};
    vec_each(gauge, &process->gauges) {
        if (words_heap_covers(process, gauge->name))
            continue;
        char *name = text_printable(arena, gauge->name);
        bool is_size = text_ends(name, "_bytes");
        name[strlen(name) - (is_size ? strlen("_bytes") : 0)] = '\0';
        for (char *at; (at = strchr(name, '_'));)
            *at = ' ';
        vec_push(arena, &items,
                 arena_printf(arena, "%s %s", name,
                              (is_size ? human_bytes : human_count)(gauge->value).text));
    }
    return items;
}

string_vec words_warnings(struct arena *arena, const struct process_stats *process)
{
    string_vec lines = {0};
    vec_each(site, &process->missing)
        if (site->warning)
            vec_push(
                arena, &lines,
                text_printable(arena, arena_printf(arena, "%s: %s", site->name, site->reason)));
    return lines;
}

const char *words_untraced(struct arena *arena, const struct snapshot *snapshot)
{
    if (!snapshot->untraced)
        return NULL;
    return arena_printf(
        arena, "%s with a known runtime could not be traced%s%s.",
        snapshot->untraced == 1
            ? "1 process"
            : arena_printf(arena, "%s processes", human_count(snapshot->untraced).text),
        snapshot->untraced_reason ? ": " : "",
        text_printable(arena, snapshot->untraced_reason ?: ""));
}

const char *words_idle(struct arena *arena, size_t count)
{
    return arena_printf(arena, "%zu idle process%s, with no collection", count,
                        count == 1 ? "" : "es");
}

string_vec words_not_run(struct arena *arena, const struct process_stats *process)
{
    string_vec paths = {0};
    vec_each(phase, &process->not_run)
        vec_push(arena, &paths, text_printable(arena, phase->path));
    return paths;
}

const char *words_count(struct arena *arena, uint64_t count, bool is_lower_bound)
{
    return arena_printf(arena, "%s%s", is_lower_bound ? "at least " : "", human_count(count).text);
}

const char *words_no_collections(struct arena *arena, const struct process_stats *process)
{
    if (!process->has_collections)
        return "not measured";
    if (process_collection_total(process))
        return NULL;
    if (process->open_pauses.len)
        return "none has ended";
    if (process->collections_lower_bound || process->pauses.count)
        return "none counted";
    return arena_printf(arena, "none seen in %s, with the probes in place%s",
                        narrow_duration(process->duration_ns).text,
                        process->has_own_count ? "; the runtime's own count agrees" : "");
}

const char *words_no_pauses(const struct process_stats *process)
{
    if (!process->has_pauses)
        return "not measured";
    if (process->pauses.count)
        return NULL;
    if (process->open_pauses.len)
        return "none has ended";
    if (process->distorted.pauses.count)
        return "only distorted ones";
    return process->pauses_lower_bound ? "none counted" : "none seen";
}

string_vec words_open_pauses(struct arena *arena, const struct process_stats *process)
{
    string_vec lines = {0};
    vec_each(pause, &process->open_pauses)
        vec_push(arena, &lines,
                 text_printable(
                     arena, arena_printf(arena,
                                         "a %s%spause of thread %d had not ended after %s%s%s. It "
                                         "is in no total or histogram.",
                                         pause->kind ?: "", pause->kind ? " " : "", pause->thread,
                                         narrow_duration(pause->elapsed_ns).text,
                                         pause->phase ? ", in " : "", pause->phase ?: "")));
    return lines;
}

const char *words_coverage(const struct process_stats *process)
{
    bool partial = (process->allocations.len || process->types.len) && process->hot_coverage < 1;
    vec_each(phase, &process->phases)
        partial |= phase->coverage < 1 || phase->unarmed_ns;
    vec_each(counter, &process->counters)
        partial |= counter->coverage < 1;
    return partial
               ? "To limit the overhead, some probes were armed for only part of the time. What "
                 "they saw is not scaled up. For exact figures, use --max-overhead none."
               : NULL;
}

missing_vec words_missing(struct arena *arena, const struct process_stats *process)
{
    missing_vec groups = {0};
    vec_each(site, &process->missing) {
        if (site->warning)
            continue;
        const char *reason = text_printable(arena, site->reason);
        size_t i = 0;
        while (i < groups.len && !text_equal(groups.at[i].reason, reason))
            i++;
        struct missing_group *group =
            i < groups.len ? &groups.at[i] : vec_push(arena, &groups, {.reason = reason});
        vec_push(arena, &group->names, text_printable(arena, site->name));
    }
    return groups;
}

const char words_too_short[] = "too short to tell from the probes' own cost";

const char *words_short_pauses(struct arena *arena, const struct process_stats *process)
{
    const struct histogram *pauses = &process->pauses;
    if (!pauses->count || !histogram_is_below_probe_cost(pauses))
        return NULL;
    return arena_printf(arena, "%s, which is about %s for each", words_too_short,
                        narrow_duration(pauses->probe_ns / pauses->count).text);
}

/* A pause may be a root phase, lie in one or lie in none, so this can be a little low. */
static uint64_t taken_off_ns(const struct process_stats *process)
{
    uint64_t roots = 0;
    vec_each(phase, &process->phases)
        roots += strchr(phase->path, '/') ? 0 : phase->spans.probe_ns;
    return roots > process->pauses.probe_ns ? roots : process->pauses.probe_ns;
}

const char *words_overhead(struct arena *arena, const struct process_stats *process)
{
    const char *text = words_counted(arena, process->hits, "probe hit");
    if (process->overhead_ns)
        text =
            arena_printf(arena, "%s, about %s", text, narrow_duration(process->overhead_ns).text);
    if (process->overhead_ns && process->duration_ns)
        text = arena_printf(arena, "%s (%s of the time)", text,
                            narrow_share(process->overhead_ns, process->duration_ns).text);
    if (taken_off_ns(process))
        text = arena_printf(arena, "%s; %s of it was taken off the times above", text,
                            narrow_duration(taken_off_ns(process)).text);
    return text;
}
