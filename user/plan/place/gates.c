#include "plan/place/gates.h"

#include <sys/param.h>

#define RULES (UINT16_MAX + 1)

/* Sets of ops, which count from 1. Each is known by its leader. */
struct grouping {
    size_t *leaders;
    size_t *first_of_rule; /* 0 if the rule has no op */
};

static size_t leader_of(const struct grouping *grouping, size_t op)
{
    while (grouping->leaders[op])
        op = grouping->leaders[op];
    return op;
}

/* Either may be 0, for none. */
static void join(const struct grouping *grouping, size_t a, size_t b)
{
    a = leader_of(grouping, a);
    b = leader_of(grouping, b);
    if (a && b && a != b)
        grouping->leaders[MAX(a, b)] = MIN(a, b);
}

static bool counts_collections(const struct gct_op *op)
{
    return op->action == GCT_COLLECTION || (op->flags & GCT_COLLECTS);
}

static bool has_own_rows(const struct gct_op *op)
{
    return op->action == GCT_BEGIN || op->action == GCT_STEP || op->action == GCT_PAUSE_BEGIN ||
           counts_collections(op);
}

/* A note or a gauge outside any phase is about the collections, and is armed whenever they are. */
static void join_notes(const struct draft *draft, const struct grouping *grouping)
{
    bool *has_rows = arena_array(&draft->binary->arena, bool, draft->ops.len + 1);
    size_t host = 0;
    uint16_t host_rule = UINT16_MAX;
    for (size_t i = 1; i <= draft->ops.len; i++) {
        const struct gct_op *op = &draft->ops.at[i - 1].op;
        has_rows[leader_of(grouping, i)] |= has_own_rows(op);
        if (counts_collections(op) && op->rule < host_rule) {
            host = i;
            host_rule = op->rule;
        }
    }
    u64_vec notes = {0};
    for (size_t i = 1; i <= draft->ops.len; i++)
        if (!has_rows[leader_of(grouping, i)] && draft->ops.at[i - 1].op.tier != GCT_TIER_COUNTERS)
            vec_push(&draft->binary->arena, &notes, i);
    vec_each(note, &notes)
        join(grouping, *note, host ?: *notes.at);
}

static struct grouping grouping_of(const struct draft *draft)
{
    struct arena *arena = &draft->binary->arena;
    struct grouping grouping = {arena_array(arena, size_t, draft->ops.len + 1),
                                arena_array(arena, size_t, RULES)};
    for (size_t i = draft->ops.len; i; i--) {
        const struct gct_op *op = &draft->ops.at[i - 1].op;
        if (op->rule && op->tier != GCT_TIER_COUNTERS)
            grouping.first_of_rule[op->rule] = i;
    }
    for (size_t i = 1, previous = 0; i <= draft->ops.len; i++) {
        const struct gct_op *op = &draft->ops.at[i - 1].op;
        if (op->tier == GCT_TIER_COUNTERS)
            continue;
        if (previous && draft->ops.at[previous - 1].op.address == op->address)
            join(&grouping, i, previous);
        join(&grouping, i, grouping.first_of_rule[op->rule]);
        join(&grouping, i, grouping.first_of_rule[op->within]);
        previous = i;
    }
    join_notes(draft, &grouping);
    return grouping;
}

void gates_assign(struct draft *draft)
{
    struct arena *arena = &draft->binary->arena;
    struct grouping grouping = grouping_of(draft);
    /* Groups are numbered in the order of their rules. Those beyond the last gate share that. */
    uint8_t *groups = arena_array(arena, uint8_t, draft->ops.len + 1);
    bool *is_numbered = arena_array(arena, bool, draft->ops.len + 1);
    for (size_t rule = 1, count = 0; rule < RULES; rule++) {
        size_t leader = leader_of(&grouping, grouping.first_of_rule[rule]);
        if (leader && !is_numbered[leader])
            groups[leader] = (uint8_t)(count < GCT_GROUPS ? count++ : GCT_GROUPS - 1);
        is_numbered[leader] = true;
    }
    for (size_t i = 1; i <= draft->ops.len; i++) {
        struct gct_op *op = &draft->ops.at[i - 1].op;
        op->gate = op->gate ?: gct_gate(groups[leader_of(&grouping, i)], op->tier);
    }
    vec_each(result, &draft->plan->results)
        result->gate =
            result->gate
                ?: gct_gate(groups[leader_of(&grouping, grouping.first_of_rule[result->rule])],
                            result->tier);
    vec_each(region, &draft->plan->regions) {
        size_t op = grouping.first_of_rule[region->rule];
        region->gate = op ? draft->ops.at[op - 1].op.gate : GCT_HOT_GATE;
    }
    arena_drop(arena, grouping.first_of_rule);
}
