#include "binary/flow/order.h"

/* Extends the list by all that its nodes lead to. */
static void flood(struct arena *arena, const struct code *code, node_vec *nodes)
{
    bool *seen = arena_array(arena, bool, code->nodes.len);
    vec_each(node, nodes)
        seen[(*node)->index] = true;
    for (size_t i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->at[i];
        vec_each(next, &node->next) {
            if (!seen[(*next)->index])
                vec_push(arena, nodes, *next);
            seen[(*next)->index] = true;
        }
    }
    arena_drop(arena, seen);
}

node_vec order_from_entry(struct arena *arena, const struct code *code)
{
    node_vec nodes = {0};
    vec_push(arena, &nodes, code->entry);
    flood(arena, code, &nodes);
    return nodes;
}

bool *order_reached(struct arena *arena, const struct code *code, const node_vec *from)
{
    node_vec nodes = {0};
    vec_each(node, from)
        vec_push(arena, &nodes, *node);
    flood(arena, code, &nodes);
    bool *reached = arena_array(arena, bool, code->nodes.len);
    vec_each(node, &nodes)
        reached[(*node)->index] = true;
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
    flood(&scratch, code, &nodes);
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
