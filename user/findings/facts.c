#include "findings/facts.h"

#include "base/text.h"
#include "findings/thresholds.h"

static double whole_or_0(struct figure figure)
{
    return figure_is_whole(figure) ? figure.value : 0;
}

double cost_beside_pauses(const struct part_figures *part)
{
    return whole_or_0(part->roles[GCT_ROLE_ASSIST].share) +
           whole_or_0(part->roles[GCT_ROLE_STALL].share) +
           whole_or_0(part->roles[GCT_ROLE_CONCURRENT].share) * CONCURRENT_WEIGHT;
}

static double cost(const struct part_figures *part, double part_of_pauses)
{
    return whole_or_0(part->roles[GCT_ROLE_PAUSE].share) * part_of_pauses +
           cost_beside_pauses(part);
}

double cost_at_work(const struct facts *facts, const struct part_figures *part)
{
    return cost(part, facts->working);
}

static bool is_costly(const struct part_figures *all, double part_of_pauses)
{
    return cost(all, part_of_pauses) >= COSTLY_SHARE ||
           all->longest_ns.value * part_of_pauses >= LONG_PAUSE_NS;
}

struct figure facts_share_of_pauses(const struct facts *facts, uint64_t ns)
{
    return figure_share(figure_exact((double)ns), process_timed_pauses_ns(facts->process));
}

struct facts facts_of(struct snapshot *snapshot, const struct process_stats *process,
                      const struct process_stats *member, const struct hints *hints)
{
    struct facts facts = {.arena = &snapshot->arena,
                          .snapshot = snapshot,
                          .process = process,
                          .member = member,
                          .hints = hints,
                          .all = process_part(process, (struct part){0}),
                          .traced_ns = (double)process->duration_ns};
    facts.working =
        1 - figure_share(process_waiting_ns(process), process_timed_pauses_ns(process)).value;
    facts.is_costly = is_costly(&facts.all, 1);
    facts.is_costly_at_work = is_costly(&facts.all, facts.working);
    return facts;
}

/* Counts lookalikes, such as a server's workers, only if they ran at the same time as this one. */
size_t facts_copies(const struct facts *facts)
{
    const struct process_stats *process = facts->member;
    uint64_t midway = process->labels.started_unix_ns + process->duration_ns / 2;
    size_t copies = 1;
    vec_each(other, &facts->snapshot->processes) {
        bool was_running = facts->snapshot->is_interval
                               ? other->duration_ns > 0
                               : midway - other->labels.started_unix_ns <= other->duration_ns;
        copies += other != process && was_running &&
                  text_equal(other->labels.name, process->labels.name) &&
                  text_equal(other->labels.runtime, process->labels.runtime) &&
                  text_equal(other->labels.service, process->labels.service) &&
                  text_equal(other->labels.container, process->labels.container);
    }
    return copies;
}

struct choice {
    const struct hints *hints;
    unsigned sources;
    bool ignores_causes;
};

static enum source source_of_kind(const struct hints *hints, const char *kind)
{
    if (!hints->full_kinds.len || text_is_among(kind, &hints->full_kinds))
        return SOURCE_FULL;
    bool is_young =
        hints->young_kinds.len ? text_is_among(kind, &hints->young_kinds) : kind != NULL;
    return is_young ? SOURCE_YOUNG : SOURCE_UNKNOWN;
}

static bool is_chosen(const void *context, const char *kind, const char *cause)
{
    const struct choice *choice = context;
    if (!choice->ignores_causes && text_is_among(cause, &choice->hints->explicit_causes))
        return choice->sources & SOURCE_EXPLICIT;
    if (!choice->ignores_causes && text_equal(cause, "shutdown"))
        return choice->sources & SOURCE_SHUTDOWN;
    return choice->sources & source_of_kind(choice->hints, kind);
}

struct part_figures facts_from(const struct facts *facts, unsigned sources)
{
    const struct choice choice = {facts->hints, sources, false};
    return process_part(facts->process, (struct part){is_chosen, &choice});
}

struct part_figures facts_of_kinds(const struct facts *facts, enum source source)
{
    const struct choice choice = {facts->hints, source, true};
    return process_part(facts->process, (struct part){is_chosen, &choice});
}
