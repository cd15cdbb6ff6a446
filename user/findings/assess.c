#include "findings/assess.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "findings/advice.h"
#include "findings/rules.h"
#include "findings/thresholds.h"
#include "model/services.h"

#define BIT(id) (1U << FINDING_##id)

/* In the order of their ids, which is the order in which they are tried. */
static const struct {
    finding_rule *holds;
    bool is_of_machine; /* waiting comes before tuning */
    unsigned unless;    /* findings that explain the same, and better */
} rules[FINDING_IDS] = {
    [FINDING_CPU_THROTTLED] = {is_throttled, true, 0},
    [FINDING_CPU_STARVED] = {is_starved, true, 0},
    [FINDING_PAGING] = {is_paging, true, 0},
    [FINDING_HEAP_NEARLY_FULL] = {is_nearly_full, false, 0},
    [FINDING_HEAP_GROWING] = {is_growing, false, 0},
    [FINDING_ALLOCATION_STALLS] = {is_stalling, false, BIT(HEAP_NEARLY_FULL)},
    [FINDING_EXPLICIT_COLLECTIONS] = {asks_for_collections, false, 0},
    [FINDING_SHUTDOWN_COLLECTIONS] = {collects_at_shutdown, false, 0},
    [FINDING_SLOW_FINALIZERS] = {has_slow_finalizers, false, 0},
    [FINDING_SLOW_TO_STOP] = {is_slow_to_stop, false, 0},
    [FINDING_FULL_COLLECTIONS_FREE_LITTLE] = {frees_little, false, 0},
    [FINDING_COLLECTS_TOO_OFTEN] = {collects_too_often, false,
                                    BIT(HEAP_NEARLY_FULL) | BIT(ALLOCATION_STALLS) |
                                        BIT(SLOW_FINALIZERS) | BIT(SLOW_TO_STOP) |
                                        BIT(FULL_COLLECTIONS_FREE_LITTLE)},
    [FINDING_CYCLIC_GARBAGE] = {makes_cyclic_garbage, false, BIT(EXPLICIT_COLLECTIONS)},
};

static uint64_t whole(double number)
{
    return number > 0 ? (uint64_t)fmin(round(number), 0x1p63) : 0;
}

const char *say_time(const struct facts *facts, double ns)
{
    return arena_strdup(facts->arena, human_duration(whole(ns)).text);
}

const char *say_share(const struct facts *facts, double share)
{
    return share >= 0.1 ? arena_printf(facts->arena, "%.0f%%", fmin(100 * share, 9999))
                        : arena_strdup(facts->arena, human_share(share).text);
}

const char *say_count(const struct facts *facts, double count)
{
    return arena_strdup(facts->arena, human_count(whole(count)).text);
}

const char *say_bytes(const struct facts *facts, double bytes)
{
    return arena_strdup(facts->arena, human_bytes(whole(bytes)).text);
}

static const char *with_pid(const struct facts *facts, const char *command)
{
    const char *at = command && facts->process->pid ? strstr(command, "PID") : NULL;
    return at ? arena_printf(facts->arena, "%.*s%d%s", (int)(at - command), command,
                             facts->process->pid, at + strlen("PID"))
              : command;
}

static int most_important_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return ORDER(rules[b->id].is_of_machine, rules[a->id].is_of_machine)
               ?: ORDER(b->stake_ns, a->stake_ns) ?: ORDER(a->id, b->id);
}

static void apply_rules(const struct facts *facts, struct assessment *assessment)
{
    unsigned found = 0;
    for (enum finding_id id = 0; id < FINDING_IDS; id++) {
        struct finding finding = {.id = id};
        bool must_wait = !rules[id].is_of_machine && (found & (BIT(CPU_THROTTLED) | BIT(PAGING)));
        if (must_wait || (found & rules[id].unless) || !rules[id].holds(facts, &finding))
            continue;
        found |= 1U << id;
        if (facts->process->heap.collected_objects)
            cite(facts, &finding, "objects_freed", (double)facts->process->heap.collected_objects);
        advice_choose(facts, &finding);
        finding.next = with_pid(facts, finding.next);
        finding.is_severe = finding.stake_ns >= SEVERE_SHARE * facts->traced_ns ||
                            facts->process->pauses.max_ns >= SEVERE_PAUSE_NS;
        vec_push(facts->arena, &assessment->findings, finding);
    }
    vec_sort(&assessment->findings, most_important_first);
}

/* Why no conclusion can be drawn, or NULL. */
static const char *doubt(const struct facts *facts)
{
    const struct process_stats *process = facts->process;
    /* A collector that makes each thread wait by itself has assists, and no pauses. */
    if (!process->has_pauses && facts->beside_ns <= 0)
        return "pauses are not measured here";
    if (process->collections_lower_bound || process->pauses_lower_bound ||
        process->lost[GCT_MAP_FULL])
        return "some collections were not seen";
    if (process->distorted.collections || process->distorted.pauses.count)
        return "hot probes distorted some collections";
    vec_each(site, &process->missing)
        if (site->warning)
            return "see the warning";
    vec_each(pause, &process->open_pauses)
        if (pause->elapsed_ns >= LONG_PAUSE_NS && !facts->is_costly)
            return "a long pause had not ended";
    return process->duration_ns < LEAST_TRACE_NS ? "the trace lasted less than a second" : NULL;
}

static const char *cost_words(const struct facts *facts)
{
    if (facts->paused_ns + facts->beside_ns <= 0)
        return arena_printf(facts->arena, "it did not run in %s",
                            say_time(facts, facts->traced_ns));
    return arena_printf(facts->arena, "it takes %s of the time, and its longest pause was %s",
                        say_share(facts, (facts->paused_ns + facts->beside_ns) / facts->traced_ns),
                        say_time(facts, (double)facts->process->pauses.max_ns));
}

static struct assessment assess(struct snapshot *snapshot, const struct process_stats *process,
                                const struct process_stats *member, const struct catalog *catalog)
{
    struct arena *arena = &snapshot->arena;
    static const struct guide no_guide;
    const struct guide *guide = &no_guide;
    if (!process->runtime)
        return (struct assessment){0};
    vec_each(profile, &catalog->profiles)
        guide = text_equal((*profile)->name, process->runtime) ? &(*profile)->guide : guide;
    struct facts facts = facts_of(snapshot, process, member, guide);
    const char *reason = doubt(&facts);
    if (reason)
        return (struct assessment){.outlook = OUTLOOK_UNSURE,
                                   .summary =
                                       arena_printf(arena, "Not enough evidence: %s.", reason)};
    struct assessment assessment = {0};
    apply_rules(&facts, &assessment);
    assessment.outlook = assessment.findings.len ? OUTLOOK_EXPLAINED
                         : facts.is_costly       ? OUTLOOK_UNEXPLAINED
                                                 : OUTLOOK_HEALTHY;
    static const char *const openings[OUTLOOKS] = {
        [OUTLOOK_HEALTHY] = "The collector is not the problem",
        [OUTLOOK_UNEXPLAINED] = "The collector matters here, but no rule says why",
        [OUTLOOK_EXPLAINED] = "The collector needs attention"};
    assessment.summary = arena_printf(
        arena, "%s: %s.%s", openings[assessment.outlook], cost_words(&facts),
        assessment.outlook == OUTLOOK_UNEXPLAINED ? " Try --stacks and --sample." : "");
    return assessment;
}

static bool has_finding(const struct assessment *assessment, enum finding_id id)
{
    vec_each(finding, &assessment->findings)
        if (finding->id == id)
            return true;
    return false;
}

/* A sum can hide one member's trouble, and has no history of the heap. So members have a say. */
static void assess_service(struct snapshot *snapshot, struct service *service,
                           const struct catalog *catalog)
{
    struct arena *arena = &snapshot->arena;
    const struct process_stats *worst = service->members.at[0];
    struct process_stats sum = service->sum;
    sum.pid = worst->pid; /* for the commands that findings suggest */
    sum.limits = worst->limits;
    sum.settings = worst->settings;
    struct assessment whole = assess(snapshot, &sum, worst, catalog);
    bool must_wait =
        has_finding(&whole, FINDING_CPU_THROTTLED) || has_finding(&whole, FINDING_PAGING);
    vec_each(member, &service->members) {
        const struct assessment *own = &(*member)->assessment;
        if (own->outlook > whole.outlook && own->outlook > OUTLOOK_HEALTHY) {
            whole.outlook = own->outlook;
            whole.summary = arena_printf(arena, "PID %d: %s", (*member)->pid, own->summary);
        }
        vec_each(finding, &own->findings)
            if (!must_wait && !has_finding(&whole, finding->id))
                vec_push(arena, &whole.findings, *finding)->summary =
                    arena_printf(arena, "PID %d: %s", (*member)->pid, finding->summary);
    }
    vec_sort(&whole.findings, most_important_first);
    service->sum.assessment = whole;
}

void assess_processes(struct snapshot *snapshot, const struct catalog *catalog)
{
    vec_each(process, &snapshot->processes)
        process->assessment = assess(snapshot, process, process, catalog);
}

void assess_snapshot(struct snapshot *snapshot, const struct catalog *catalog)
{
    assess_processes(snapshot, catalog);
    services_group(snapshot);
    vec_each(service, &snapshot->services)
        assess_service(snapshot, service, catalog);
}
