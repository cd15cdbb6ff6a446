#include "binary/flow/order.h"

/* Appends each node that can run after, or before, those listed. Returns flags for all of them. */
static bool *flood(struct arena *arena, const struct code *code, node_vec *nodes, bool is_forward)
{
    bool *seen = arena_array(arena, bool, code->nodes.len);
    vec_each(node, nodes)
        seen[(*node)->index] = true;
    for (size_t i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->at[i];
        vec_each(other, is_forward ? &node->next : &node->previous) {
            if (!seen[(*other)->index])
                vec_push(arena, nodes, *other);
            seen[(*other)->index] = true;
        }
    }
    return seen;
}

node_vec order_from_entry(struct arena *arena, const struct code *code)
{
    node_vec nodes = {0};
    vec_push(arena, &nodes, code->entry);
    arena_drop(arena, flood(arena, code, &nodes, true));
    return nodes;
}

bool *order_reached(struct arena *arena, const struct code *code, const node_vec *from,
                    bool is_forward)
{
    node_vec nodes = {0};
    vec_each(node, from)
        vec_push(arena, &nodes, *node);
    bool *reached = flood(arena, code, &nodes, is_forward);
    arena_drop(arena, nodes.at);
    return reached;
}

static uint64_t groups_after(const struct code *code, const uint8_t *group_of, unsigned group)
{
    struct arena scratch = {0};
    node_vec nodes = {0};
    vec_each(node, &code->nodes)
        if (group_of[node->index] == group)
            vec_push(&scratch, &nodes, node);
    flood(&scratch, code, &nodes, true);
    uint64_t after = 0;
    vec_each(node, &nodes)
        after |= 1ULL << group_of[(*node)->index];
    arena_release(&scratch);
    return after;
}

void order_rank(const struct code *code, const uint8_t *group_of, unsigned ranks[ORDER_MAX_GROUPS])
{
    uint64_t after[ORDER_MAX_GROUPS] = {0};
    unsigned count = 0;
    vec_each(node, &code->nodes)
        if (group_of[node->index] > count)
            count = group_of[node->index];
    for (unsigned group = 1; group <= count; group++) {
        after[group] = groups_after(code, group_of, group);
        ranks[group] = 1;
    }
    for (unsigned round = 0; round < count; round++)
        for (unsigned a = 1; a <= count; a++)
            for (unsigned b = 1; b <= count; b++)
                if ((after[a] >> b & 1) && !(after[b] >> a & 1) && ranks[b] <= ranks[a])
                    ranks[b] = ranks[a] + 1;
}
