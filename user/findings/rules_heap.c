#include <math.h>

#include "findings/rules.h"
#include "findings/thresholds.h"

/* The least in use after a collection, towards the end. Young collections leave old garbage. */
static double floor_bytes(const struct heap *heap)
{
    struct heap_trend trend = heap_trend(heap);
    double lowest = (double)heap->live_bytes;
    vec_each(point, &heap->history)
        lowest = fmin(lowest, (double)point->floor_bytes);
    return trend.is_known ? (double)trend.floor_bytes[2] : lowest;
}

static double cost_ns(const struct facts *facts)
{
    return facts->paused_ns * facts->working + facts->beside_ns;
}

bool is_nearly_full(const struct facts *facts, struct finding *finding)
{
    const struct heap *heap = &facts->process->heap;
    if (!heap->has_live || !heap->has_limit || !heap->limit_bytes || !facts->is_costly_at_work)
        return false;
    double live = cite(facts, finding, "live_bytes", floor_bytes(heap)),
           limit = cite(facts, finding, "limit_bytes", (double)heap->limit_bytes);
    /* A generational heap keeps a part for young objects, so it also shows by its full collections.
     */
    struct tally_of_source full = facts_from(facts, SOURCE_FULL);
    bool is_crowded =
        live >= NEARLY_FULL * limit || (live >= limit / 2 && full.paused_ns > facts->paused_ns / 2);
    finding->crowded_bytes = limit;
    finding->factor = LEAST_FACTOR;
    finding->stake_ns = cost_ns(facts);
    finding->summary = arena_printf(facts->arena,
                                    "The heap is nearly full: %s of its %s stay in use after a "
                                    "collection, and the collector takes %s of the time.",
                                    say_bytes(facts, live), say_bytes(facts, limit),
                                    say_share(facts, cost_ns(facts) / facts->traced_ns));
    return is_crowded;
}

bool is_growing(const struct facts *facts, struct finding *finding)
{
    struct heap_trend trend = heap_trend(&facts->process->heap);
    double first = cite(facts, finding, "first_bytes", (double)trend.floor_bytes[0]),
           middle = (double)trend.floor_bytes[1],
           last = cite(facts, finding, "last_bytes", (double)trend.floor_bytes[2]);
    if (!trend.is_known || facts->traced_ns < GROWTH_TRACE_NS || middle < first * GROWTH_STEP ||
        last < middle * GROWTH_STEP || last - first < GROWTH_BYTES ||
        facts_from(facts, SOURCE_FULL | SOURCE_EXPLICIT).collections < GROWTH_COLLECTIONS)
        return false;
    finding->summary = arena_printf(
        facts->arena,
        "What survives collections grew from %s to %s, by %s in a second. Unless the program is "
        "still warming up, it leaks.",
        say_bytes(facts, first), say_bytes(facts, last),
        say_bytes(facts, cite(facts, finding, "bytes_per_second", trend.bytes_per_second)));
    finding->next = "gctrace -p PID -d 10m -o heap.html";
    return true;
}

bool is_stalling(const struct facts *facts, struct finding *finding)
{
    const struct heap *heap = &facts->process->heap;
    finding->stake_ns = cite(facts, finding, "stalled_ns", facts->stalled_ns);
    finding->crowded_bytes = (double)heap->limit_bytes;
    finding->factor = MOST_FACTOR;
    finding->summary = arena_printf(
        facts->arena,
        "Threads waited %s for memory, because they allocate faster than the collector frees.",
        say_time(facts, facts->stalled_ns));
    return facts->stalled_ns >= STALLED_SHARE * facts->traced_ns;
}

bool collects_too_often(const struct facts *facts, struct finding *finding)
{
    const struct heap *heap = &facts->process->heap;
    struct tally_of_source own =
        facts_from(facts, facts->guide->full_kinds.len ? SOURCE_YOUNG : SOURCE_FULL);
    double all = facts_from(facts, ~0U).collections;
    if (own.collections < 1)
        return false;
    finding->stake_ns = own.paused_ns * facts->working + facts->beside_ns * own.collections / all;
    double share = cite(facts, finding, "share_of_time", finding->stake_ns / facts->traced_ns),
           rate = cite(facts, finding, "per_second", own.collections * NS_PER_S / facts->traced_ns);
    finding->crowded_bytes = (double)heap->capacity_bytes;
    finding->factor = fmin(MOST_FACTOR, fmax(LEAST_FACTOR, ceil(share / AIMED_SHARE)));
    finding->summary = arena_printf(
        facts->arena, "%s %scollections a second take %s of the time.", say_count(facts, rate),
        facts->guide->full_kinds.len ? "young " : "", say_share(facts, share));
    return share >= COSTLY_SHARE && rate >= FREQUENT_PER_SECOND;
}
