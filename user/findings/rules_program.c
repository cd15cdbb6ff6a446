/* What the program makes the collector do. */
#include "base/text.h"
#include "findings/rules.h"
#include "findings/thresholds.h"
#include "model/phase_figures.h"
#include "model/types.h"

static bool is_large_source(const struct facts *facts, struct finding *finding, enum source source,
                            const char *what)
{
    struct part_figures part = facts_from(facts, source);
    const struct role_figures *pauses = &part.roles[GCT_ROLE_PAUSE];
    if (!facts->is_costly_at_work || part.collections.value < 1)
        return false;
    /* Work outside pauses has no cause, so each collection gets an equal part of it. */
    double beside = cost_beside_pauses(&facts->all),
           share =
               pauses->share.value + beside * part.collections.value / facts->all.collections.value;
    finding->cost_ns = share * facts->traced_ns;
    finding->summary =
        arena_printf(facts->arena, "%s of the %s collections %s.",
                     quote(facts, finding, "collections", part.collections, UNIT_COUNT),
                     figure_words(facts->arena, facts->all.collections, UNIT_COUNT), what);
    if (figure_is_whole(part.share_of_pauses))
        finding->summary = arena_printf(
            facts->arena, "%s Their pauses take %s, which is %s of the pauses.", finding->summary,
            figure_words(facts->arena, pauses->ns, UNIT_TIME),
            quote(facts, finding, "share_of_pauses", part.share_of_pauses, UNIT_SHARE));
    return share > LARGE_PART * (facts->all.roles[GCT_ROLE_PAUSE].share.value + beside);
}

static bool asks_for_collections(const struct facts *facts, struct finding *finding)
{
    finding->next = facts->process->modes.stacks.len ? NULL : facts->hints->next[MODE_STACKS];
    return is_large_source(facts, finding, SOURCE_EXPLICIT, "ran because the program asked");
}

const struct finding_rule explicit_collections_rule = {.holds = asks_for_collections};

static bool collects_at_shutdown(const struct facts *facts, struct finding *finding)
{
    return is_large_source(facts, finding, SOURCE_SHUTDOWN, "ran as the program shut down");
}

const struct finding_rule shutdown_collections_rule = {.holds = collects_at_shutdown};

static bool is_large_phase(const struct facts *facts, struct finding *finding,
                           const string_vec *names, const char *what)
{
    struct named_figures phases = phases_named(facts->process, names);
    finding->cost_ns = phases.share_while_armed * facts->all.roles[GCT_ROLE_PAUSE].ns.value;
    const char *share =
        quote(facts, finding, "share_of_pauses", phases.share_of_pauses, UNIT_SHARE);
    const char *longest = quote(facts, finding, "longest_ns", phases.longest_ns, UNIT_TIME);
    finding->summary = arena_printf(facts->arena, "%s takes %s of the pauses, and took %s in one.",
                                    what, share, longest);
    if (phases.share_of_pauses.why == why_disarmed)
        finding->summary = arena_printf(
            facts->arena, "%s Of the part in which its probes were armed, it takes %s.",
            finding->summary, human_share(phases.share_while_armed).text);
    return facts->is_costly_at_work && phases.share_while_armed > LARGE_PART;
}

static bool has_slow_finalizers(const struct facts *facts, struct finding *finding)
{
    finding->next = facts->process->modes.types.len ? NULL : facts->hints->next[MODE_TYPES];
    return is_large_phase(facts, finding, &facts->hints->finalizer_phases, "Running finalizers");
}

const struct finding_rule slow_finalizers_rule = {.holds = has_slow_finalizers};

/* A thread without a CPU cannot stop, so the rule is off if pauses waited much for a CPU. */
static bool is_slow_to_stop(const struct facts *facts, struct finding *finding)
{
    return is_large_phase(facts, finding, &facts->hints->stop_phases,
                          "Waiting for threads to stop") &&
           facts->working > 1 - LARGE_PART;
}

const struct finding_rule slow_to_stop_rule = {.holds = is_slow_to_stop};

static const char *commonest(const struct facts *facts, struct type_ranking ranking)
{
    string_vec names = {0};
    for (size_t i = 0; i < ranking.rows.len && i < 3; i++) {
        double share = (double)ranking.rows.at[i].count / (double)ranking.total;
        if (i == 0 || share >= 0.1)
            vec_push(facts->arena, &names,
                     arena_printf(facts->arena, "%s (%s)", ranking.rows.at[i].name,
                                  human_share(share).text));
    }
    return text_join(facts->arena, &names, ", ");
}

/* Every freed object is credited to the full collections, which can only make them look better. */
static bool frees_little(const struct facts *facts, struct finding *finding)
{
    const struct process_stats *process = facts->process;
    struct part_figures unasked = facts_from(facts, SOURCE_FULL),
                        shown = facts_of_kinds(facts, SOURCE_FULL);
    double on_cpu = process->pause_time.has_times
                        ? facts_share_of_pauses(facts, process->pause_time.on_cpu_ns).value
                        : 1,
           collected = (double)process->heap.collected_objects;
    finding->cost_ns = unasked.roles[GCT_ROLE_PAUSE].ns.value;
    if (!facts->is_costly_at_work || !process->heap.has_collected ||
        unasked.collections.value < 1 || unasked.longest_ns.value * on_cpu < LEAST_WASTEFUL_NS ||
        unasked.share_of_pauses.value <= LARGE_PART ||
        finding->cost_ns * on_cpu < WASTEFUL_NS_PER_OBJECT * collected ||
        phases_named(process, &facts->hints->finalizer_phases).share_while_armed > LARGE_PART)
        return false;
    struct type_ranking live = types_by_live(facts->arena, process);
    const char *share = quote(facts, finding, "share_of_pauses", shown.share_of_pauses, UNIT_SHARE);
    const char *longest = quote(facts, finding, "longest_ns", shown.longest_ns, UNIT_TIME);
    cite(facts, finding, "objects_freed_each", collected / shown.collections.value);
    finding->summary = arena_printf(
        facts->arena,
        "Full collections take %s of the pauses, and up to %s each, but free little for their "
        "time: all collections together freed %s objects.%s",
        share, longest, human_count(process->heap.collected_objects).text,
        live.total
            ? arena_printf(facts->arena, " What they examine is mostly %s.", commonest(facts, live))
            : "");
    return true;
}

const struct finding_rule full_collections_free_little_rule = {.holds = frees_little};

static bool makes_cyclic_garbage(const struct facts *facts, struct finding *finding)
{
    const struct process_stats *process = facts->process;
    double collected = (double)process->heap.collected_objects,
           rate = collected * NS_PER_S / facts->traced_ns;
    struct type_ranking garbage = types_by_garbage(facts->arena, process);
    /* Garbage causes the other findings, so its cost is scaled down to rank it after them. */
    finding->cost_ns = facts_from(facts, SOURCE_YOUNG | SOURCE_FULL | SOURCE_UNKNOWN)
                           .roles[GCT_ROLE_PAUSE]
                           .ns.value *
                       LARGE_PART;
    finding->summary = arena_printf(
        facts->arena,
        "The program leaves %s objects a second in reference cycles, which only a collection can "
        "free.%s",
        quote(facts, finding, "objects_per_second", figure_exact(rate), UNIT_COUNT),
        garbage.total
            ? arena_printf(facts->arena, " %s mostly %s.",
                           hot_coverage(process).of_time < 1 ? "Those that were counted are"
                                                             : "They are",
                           commonest(facts, garbage))
            : "");
    finding->next = garbage.total ? NULL : facts->hints->next[MODE_TYPES];
    return facts->is_costly_at_work && rate >= MUCH_GARBAGE_PER_SECOND &&
           collected * WASTEFUL_NS_PER_OBJECT >=
               GARBAGE_PART * facts->all.roles[GCT_ROLE_PAUSE].ns.value * facts->working &&
           facts_from(facts, SOURCE_SHUTDOWN).share_of_pauses.value <= LARGE_PART;
}

const struct finding_rule cyclic_garbage_rule = {makes_cyclic_garbage,
                                                 .unless = FINDING_BIT(EXPLICIT_COLLECTIONS)};
