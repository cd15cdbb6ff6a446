#include "report/common/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/process_figures.h"
#include "report/common/narrow.h"

#define ESTIMATES                                                                                \
    "To limit the overhead, gctrace sampled. Figures with \"about\" or ~ are estimates, and +- " \
    "is half of a 95% interval. "
#define FOR_EXACT "For exact figures, use --max-overhead none."

static const struct {
    const char *noun, *meaning;
} losses[GCT_LOSSES] = {
    [GCT_ABANDONED] = {"span", "began and never ended, as when an exception unwinds the collector"},
    [GCT_UNMATCHED_END] = {"span",
                           "ended with no beginning, as when tracing starts inside a collection"},
    [GCT_TOO_DEEP] = {"span", "nested too deeply to be timed"},
    [GCT_MAP_FULL] = {"measurement",
                      "did not fit in the kernel's tables, so the figures above are too low"},
    [GCT_EVENTS_DROPPED] = {"event", "came faster than gctrace could read"},
    [GCT_STACKS_DROPPED] = {"stack", "came faster than gctrace could unwind"},
    [GCT_UNREADABLE] = {"value", "could not be read from the process's memory"},
};

const char *words_counted(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", human_count(count).text, noun, count == 1 ? "" : "s");
}

const char *words_name(struct arena *arena, const char *name)
{
    return name && *name ? text_printable(arena, name) : "(unknown)";
}

string_vec words_losses(struct arena *arena, const struct process_stats *process)
{
    string_vec lines = {0};
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        if (process->lost[loss])
            vec_push(arena, &lines,
                     arena_printf(arena, "%s %s",
                                  words_counted(arena, process->lost[loss], losses[loss].noun),
                                  losses[loss].meaning));
    return lines;
}

string_vec words_other_roles(struct arena *arena, const struct process_stats *process)
{
    string_vec items = {0};
    for (enum gct_role role = GCT_ROLE_CONCURRENT; role < GCT_ROLES; role++) {
        struct role_figures figures = process_role(process, role);
        if (figures.ns.value > 0)
            vec_push(arena, &items,
                     arena_printf(arena, "%s %s", role_names[role],
                                  role_words(arena, &figures, role, true)));
    }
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
    vec_each(site, &process->gaps)
        if (gap_is_warning(site))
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
        if (!process_is_distorted(process))
            vec_push(arena, &paths, text_printable(arena, phase->path));
    return paths;
}

const char *words_no_collections(struct arena *arena, const struct process_stats *process)
{
    if (!process->has_collections)
        return "not measured";
    if (process_collection_total(process))
        return NULL;
    if (process->open_pauses.len)
        return "none has ended";
    if (doubt_of_collections(process) || process_pause_count(process).value > 0 ||
        doubt_of_start(process))
        return "none counted";
    return arena_printf(arena, "none seen in %s, with the probes in place%s",
                        narrow_duration(process->duration_ns).text,
                        process->has_own_count ? "; the runtime's own count agrees" : "");
}

const char *words_no_pauses(const struct process_stats *process)
{
    if (!process->has_pauses)
        return "not measured";
    struct figure count = process_pause_count(process);
    if (count.value > 0)
        return NULL;
    if (process->open_pauses.len)
        return "none has ended";
    if (process->earlier_pauses.count)
        return "none began";
    return figure_is_whole(count) ? "none seen" : "none counted";
}

/* Pauses that were left out can lie on either side of a quantile, so it is no lower bound. */
const char *words_quantile(struct arena *arena, const struct process_stats *process,
                           double quantile)
{
    struct figure figure = process_pause_quantile(process, quantile);
    return doubt_of_role(process, GCT_ROLE_PAUSE)
               ? arena_strdup(arena, narrow_unmarked(figure, UNIT_TIME).text)
               : figure_words(arena, figure, UNIT_TIME);
}

const char *words_pause_lengths(struct arena *arena, const struct process_stats *process)
{
    struct figure longest = process_pause_quantile(process, 1);
    if (longest.certainty == NOT_MEASURED)
        return NULL;
    return arena_printf(arena, "%sp50 %s, p99 %s, max %s",
                        doubt_of_role(process, GCT_ROLE_PAUSE) ? "of those timed: " : "",
                        words_quantile(arena, process, 0.5), words_quantile(arena, process, 0.99),
                        figure_words(arena, longest, UNIT_TIME));
}

string_vec words_open_pauses(struct arena *arena, const struct process_stats *process)
{
    string_vec lines = {0};
    vec_each(pause, &process->open_pauses)
        vec_push(
            arena, &lines,
            text_printable(arena,
                           arena_printf(arena,
                                        "a %s%spause of thread %d%s had not ended after %s%s%s. It "
                                        "is in no phase or histogram.",
                                        pause->kind ?: "", pause->kind ? " " : "", pause->thread,
                                        pause->began_earlier ? " began before the trace, and" : "",
                                        narrow_duration(pause->elapsed_ns).text,
                                        pause->phase ? ", in " : "", pause->phase ?: "")));
    return lines;
}

const char *words_earlier_pause(struct arena *arena, const struct process_stats *process)
{
    const struct histogram *earlier = &process->earlier_pauses;
    return earlier->count ? arena_printf(arena,
                                         "%s had begun before the probes were in, and went on for "
                                         "%s. That is in no count, phase or histogram.",
                                         words_counted(arena, earlier->count, "pause"),
                                         narrow_duration(earlier->total_ns).text)
                          : NULL;
}

const char *words_disarmed(const struct process_stats *process)
{
    if (process->unseen.may_miss_long_pauses && process->unseen.pauses)
        return ESTIMATES "Long pauses can be among those that were not seen. " FOR_EXACT;
    if (process_has_estimates(process))
        return ESTIMATES FOR_EXACT;
    return process_has_disarmed_probes(process)
               ? "To limit the overhead, some probes were armed for only part of the time. What "
                 "they saw is not scaled up. " FOR_EXACT
               : NULL;
}

const char *words_coverage(struct arena *arena, struct coverage coverage)
{
    if (coverage.of_time >= 1)
        return NULL;
    bool is_of_time = isnan(coverage.of_collections);
    /* Never rounded up to 100%. */
    double share = fmin(is_of_time ? coverage.of_time : coverage.of_collections, 0.999);
    return arena_printf(arena,
                        is_of_time ? "for %s of the time" : "throughout %s of the collections",
                        human_share(share).text);
}

const char *words_partial_rows(struct arena *arena, const struct process_stats *process)
{
    const char *covered = words_coverage(arena, hot_coverage(process));
    return covered ? arena_printf(arena,
                                  "Counted only %s, so this is no ranking: the largest "
                                  "row can be absent",
                                  covered)
                   : NULL;
}

missing_vec words_missing(struct arena *arena, const struct process_stats *process)
{
    missing_vec groups = {0};
    vec_each(site, &process->gaps) {
        if (gap_is_warning(site))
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

const char *words_short_pauses(struct arena *arena, const struct process_stats *process)
{
    const struct histogram *pauses = &process->pauses;
    if (!pauses->count || !figure_is_too_short(process_role(process, GCT_ROLE_PAUSE).ns))
        return NULL;
    return arena_printf(arena, "%s, which is about %s for each", why_too_short,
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
    const char *text = words_counted(arena, process->overhead.hits, "probe hit");
    if (process->overhead.estimated_ns)
        text = arena_printf(arena, "%s, about %s", text,
                            narrow_duration(process->overhead.estimated_ns).text);
    if (process->overhead.estimated_ns && process->duration_ns)
        text =
            arena_printf(arena, "%s (%s of the time)", text,
                         narrow_share(process->overhead.estimated_ns, process->duration_ns).text);
    if (taken_off_ns(process))
        text = arena_printf(arena, "%s; %s of it was taken off the times above", text,
                            narrow_duration(taken_off_ns(process)).text);
    return text;
}

bool words_heap_covers(const struct process_stats *process, const char *name)
{
    static const char *const covered[] = {
        "heap_before_bytes", "heap_after_bytes",  "heap_live_bytes", "heap_capacity_bytes",
        "heap_limit_bytes",  "objects_collected", "mixed_pauses",    "evacuation_failures"};
    for (size_t i = 0; process->has_heap && i < COUNT_OF(covered); i++)
        if (text_equal(name, covered[i]))
            return true;
    return false;
}

const char *words_place(struct arena *arena, const char *file, uint32_t line)
{
    if (!file)
        return NULL;
    const char *name = text_printable(arena, text_basename(file));
    return line ? arena_printf(arena, "%s:%" PRIu32, name, line) : name;
}
