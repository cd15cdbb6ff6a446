#include <math.h>

#include "base/text.h"
#include "findings/rules.h"
#include "findings/thresholds.h"
#include "model/types.h"

#define SEE_STACKS "gctrace -p PID --stacks"
#define SEE_TYPES "gctrace -p PID --types"

/* Concurrent work is not split by cause, so each collection gets an equal part of it. */
static bool is_large_source(const struct facts *facts, struct finding *finding, enum source source,
                            const char *what)
{
    struct tally_of_source tally = facts_from(facts, source);
    double cost_ns = facts->paused_ns + facts->beside_ns;
    if (!facts->is_costly_at_work || tally.collections < 1)
        return false;
    finding->stake_ns =
        tally.paused_ns + facts->beside_ns * tally.collections / facts_from(facts, ~0U).collections;
    finding->summary = arena_printf(
        facts->arena, "%s collection%s %s: %s, which is %s of the collector's time.",
        say_count(facts, cite(facts, finding, "collections", tally.collections)),
        tally.collections < 2 ? "" : "s", what, say_time(facts, finding->stake_ns),
        say_share(facts, cite(facts, finding, "share_of_collector", finding->stake_ns / cost_ns)));
    return finding->stake_ns > LARGE_PART * cost_ns;
}

bool asks_for_collections(const struct facts *facts, struct finding *finding)
{
    finding->next = facts->process->triggers.len ? NULL : SEE_STACKS;
    return is_large_source(facts, finding, SOURCE_EXPLICIT, "ran because the program asked");
}

bool collects_at_shutdown(const struct facts *facts, struct finding *finding)
{
    return is_large_source(facts, finding, SOURCE_SHUTDOWN, "ran as the program shut down");
}

static bool is_large_phase(const struct facts *facts, struct finding *finding,
                           const string_vec *names, const char *what)
{
    double longest_ns, share = facts_share_in(facts, names, &longest_ns);
    finding->stake_ns = cite(facts, finding, "share_of_pauses", share) * facts->paused_ns;
    finding->summary = arena_printf(
        facts->arena, "%s takes %s of the pauses, and up to %s in one.", what,
        say_share(facts, share), say_time(facts, cite(facts, finding, "longest_ns", longest_ns)));
    return facts->is_costly_at_work && share > LARGE_PART;
}

bool has_slow_finalizers(const struct facts *facts, struct finding *finding)
{
    finding->next = facts->process->types.len ? NULL : SEE_TYPES;
    return is_large_phase(facts, finding, &facts->guide->finalizer_phases, "Running finalizers");
}

/* A thread that has no CPU cannot stop, so on a crowded machine this says nothing of the program.
 */
bool is_slow_to_stop(const struct facts *facts, struct finding *finding)
{
    return is_large_phase(facts, finding, &facts->guide->stop_phases,
                          "Waiting for threads to stop") &&
           facts->waited_ns < LARGE_PART * facts->paused_ns;
}

static const char *commonest(const struct facts *facts, struct type_ranking ranking)
{
    string_vec names = {0};
    for (size_t i = 0; i < ranking.rows.len && i < 3; i++) {
        double share = (double)ranking.rows.at[i].count / (double)ranking.total;
        if (i == 0 || share >= 0.1)
            vec_push(facts->arena, &names,
                     arena_printf(facts->arena, "%s (%s)", ranking.rows.at[i].name,
                                  say_share(facts, share)));
    }
    return text_join(facts->arena, &names, ", ");
}

/* All that was collected is credited to the full collections, so this errs on their side. */
bool frees_little(const struct facts *facts, struct finding *finding)
{
    const struct process_stats *process = facts->process;
    struct tally_of_source full = facts_from(facts, SOURCE_FULL);
    double on_cpu = process->pause_time.has_times && facts->paused_ns > 0
                        ? (double)process->pause_time.on_cpu_ns / facts->paused_ns
                        : 1,
           collected = (double)process->heap.collected_objects, longest_ns;
    if (!facts->is_costly_at_work || !process->heap.has_collected || full.collections < 1 ||
        full.longest_ns * on_cpu < LEAST_WASTEFUL_NS ||
        full.paused_ns <= LARGE_PART * facts->paused_ns ||
        full.paused_ns * on_cpu < WASTEFUL_NS_PER_OBJECT * collected ||
        facts_share_in(facts, &facts->guide->finalizer_phases, &longest_ns) > LARGE_PART)
        return false;
    struct type_ranking live = types_by_live(facts->arena, process);
    finding->stake_ns = full.paused_ns;
    finding->summary = arena_printf(
        facts->arena,
        "Full collections take %s of the pauses, and up to %s each, but free little: at most %s "
        "objects each.%s",
        say_share(facts,
                  cite(facts, finding, "share_of_pauses", full.paused_ns / facts->paused_ns)),
        say_time(facts, cite(facts, finding, "longest_ns", full.longest_ns)),
        say_count(facts, cite(facts, finding, "objects_freed_each", collected / full.collections)),
        live.total
            ? arena_printf(facts->arena, " What they examine is mostly %s.", commonest(facts, live))
            : "");
    return true;
}

bool makes_cyclic_garbage(const struct facts *facts, struct finding *finding)
{
    const struct process_stats *process = facts->process;
    double rate = cite(facts, finding, "objects_per_second",
                       (double)process->heap.collected_objects * NS_PER_S / facts->traced_ns);
    struct type_ranking garbage = types_by_garbage(facts->arena, process);
    /* It is what brings the other findings about, so it comes after any that accounts for as much.
     */
    finding->stake_ns = facts_from(facts, SOURCE_YOUNG | SOURCE_FULL).paused_ns * LARGE_PART;
    finding->summary =
        arena_printf(facts->arena,
                     "The program leaves %s objects a second in reference cycles, which only a "
                     "collection can free.%s",
                     say_count(facts, rate),
                     garbage.total ? arena_printf(facts->arena, " They are mostly %s.",
                                                  commonest(facts, garbage))
                                   : "");
    finding->next = garbage.total || !facts->guide->full_kinds.len ? NULL : SEE_TYPES;
    return facts->is_costly_at_work && rate >= MUCH_GARBAGE_PER_SECOND &&
           (double)process->heap.collected_objects * WASTEFUL_NS_PER_OBJECT >=
               GARBAGE_PART * facts->paused_ns * facts->working &&
           facts_from(facts, SOURCE_SHUTDOWN).paused_ns <= LARGE_PART * facts->paused_ns;
}
