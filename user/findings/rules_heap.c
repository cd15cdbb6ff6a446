/* How much room the heap has. */
#include <math.h>

#include "findings/rules.h"
#include "findings/thresholds.h"

static bool is_nearly_full(const struct facts *facts, struct finding *finding)
{
    const struct heap *heap = &facts->process->heap;
    if (!heap->has_live || !heap->has_limit || !heap->limit_bytes || !facts->is_costly_at_work)
        return false;
    double live = cite(facts, finding, "live_bytes", (double)heap_floor_bytes(heap));
    double limit = cite(facts, finding, "limit_bytes", (double)heap->limit_bytes);
    /* A generational heap reserves room for young objects, so it can be full at half its limit. */
    bool is_crowded =
        live >= NEARLY_FULL * limit ||
        (live >= limit / 2 && facts_from(facts, SOURCE_FULL).share_of_pauses.value > 0.5);
    finding->crowded_bytes = limit;
    finding->factor = LEAST_FACTOR;
    finding->cost_ns = cost_at_work(facts, &facts->all) * facts->traced_ns;
    finding->summary = arena_printf(
        facts->arena, "The heap is nearly full: %s of its %s stay in use after every collection.",
        say_bytes(facts, live), say_bytes(facts, limit));
    return is_crowded;
}

const struct finding_rule heap_nearly_full_rule = {.holds = is_nearly_full};

static bool is_growing(const struct facts *facts, struct finding *finding)
{
    struct heap_trend trend = heap_trend(&facts->process->heap);
    double first = cite(facts, finding, "first_bytes", (double)trend.floor_bytes[0]);
    double middle = (double)trend.floor_bytes[1];
    double last = cite(facts, finding, "last_bytes", (double)trend.floor_bytes[2]);
    if (!trend.is_known || facts->traced_ns < GROWTH_TRACE_NS || middle < first * GROWTH_STEP ||
        last < middle * GROWTH_STEP || last - first < GROWTH_BYTES ||
        facts_from(facts, SOURCE_FULL | SOURCE_EXPLICIT).collections.value < GROWTH_COLLECTIONS)
        return false;
    finding->summary = arena_printf(
        facts->arena,
        "What survives collections grew from %s to %s, by %s in a second. Unless the program is "
        "still warming up, it leaks.",
        say_bytes(facts, first), say_bytes(facts, last),
        say_bytes(facts, cite(facts, finding, "bytes_per_second", trend.bytes_per_second)));
    finding->next = facts->process->modes.types.len ? NULL : facts->hints->next[MODE_TYPES];
    finding->next = finding->next ?: "gctrace -p PID -d 10m -o heap.html";
    return true;
}

const struct finding_rule heap_growing_rule = {.holds = is_growing};

static bool is_stalling(const struct facts *facts, struct finding *finding)
{
    const struct role_figures *stalls = &facts->all.roles[GCT_ROLE_STALL];
    finding->cost_ns = stalls->share.value * facts->traced_ns;
    finding->crowded_bytes = (double)facts->process->heap.limit_bytes;
    finding->factor = MOST_FACTOR;
    finding->summary = arena_printf(
        facts->arena,
        "Threads waited %s for memory, because they allocate faster than the collector frees.",
        quote(facts, finding, "stalled_ns", stalls->ns, UNIT_TIME));
    return figure_is_whole(stalls->share) && stalls->share.value >= STALLED_SHARE;
}

const struct finding_rule allocation_stalls_rule = {is_stalling,
                                                    .unless = FINDING_BIT(HEAP_NEARLY_FULL)};

static bool collects_too_often(const struct facts *facts, struct finding *finding)
{
    bool has_young = facts->hints->full_kinds.len;
    enum source source = has_young ? SOURCE_YOUNG : SOURCE_FULL;
    struct part_figures unasked = facts_from(facts, source), shown = facts_of_kinds(facts, source);
    if (unasked.per_second.value < FREQUENT_PER_SECOND)
        return false;
    /* Work outside pauses has no cause, so each collection gets an equal part of it. */
    double share =
        cost_at_work(facts, &unasked) -
        cost_beside_pauses(&unasked) * (1 - unasked.collections.value / shown.collections.value);
    if (share < COSTLY_SHARE)
        return false;
    finding->cost_ns = share * facts->traced_ns;
    finding->next = facts->process->modes.allocations.len ? NULL : facts->hints->next[MODE_ALLOC];
    finding->crowded_bytes = (double)facts->process->heap.capacity_bytes;
    finding->factor = fmin(MOST_FACTOR, fmax(LEAST_FACTOR, ceil(share / AIMED_SHARE)));
    if (figure_is_whole(shown.roles[GCT_ROLE_PAUSE].share))
        cite(facts, finding, "share_of_time", shown.roles[GCT_ROLE_PAUSE].share.value);
    finding->summary =
        arena_printf(facts->arena, "There are %s %scollections a second. In them, %s.",
                     quote(facts, finding, "per_second", shown.per_second, UNIT_COUNT),
                     has_young ? "young " : "", say_costs(facts, shown.roles));
    return true;
}

const struct finding_rule collects_too_often_rule = {
    collects_too_often, .unless = FINDING_BIT(HEAP_NEARLY_FULL) | FINDING_BIT(ALLOCATION_STALLS) |
                                  FINDING_BIT(SLOW_FINALIZERS) | FINDING_BIT(SLOW_TO_STOP) |
                                  FINDING_BIT(FULL_COLLECTIONS_FREE_LITTLE)};
