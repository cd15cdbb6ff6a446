#include "binary/flow/retries.h"

/* Flags the nodes after an exclusive load, or before such a store, up to the next of either. */
static bool *reached_from(struct arena *arena, struct code *code, enum exclusive start)
{
    bool *reached = arena_array(arena, bool, code->nodes.len);
    node_vec pending = {0};
    vec_each(node, &code->nodes)
        if (node->insn.exclusive == start)
            vec_push(arena, &pending, node);
    while (pending.len) {
        const struct node *node = pending.at[--pending.len];
        vec_each(other, start == EXCLUSIVE_LOAD ? &node->next : &node->previous) {
            if (reached[(*other)->index] || (*other)->insn.exclusive)
                continue;
            reached[(*other)->index] = true;
            vec_push(arena, &pending, *other);
        }
    }
    return reached;
}

void retries_protect(struct code *code)
{
    struct arena scratch = {0};
    const bool *after_load = reached_from(&scratch, code, EXCLUSIVE_LOAD);
    const bool *before_store = reached_from(&scratch, code, EXCLUSIVE_STORE);
    vec_each(node, &code->nodes) {
        /* A hit between a load-exclusive and its store fails the store, which retries for ever. */
        bool is_exclusive = after_load[node->index] && before_store[node->index];
        /* A thread that is preempted here runs the instruction again, so a probe fires twice. */
        bool restarts = node->insn.flow == FLOW_NEXT &&
                        (node->insn.writes & code->traits->convention()->restarts);
        if (is_exclusive || restarts)
            node->insn.cost = PROBE_UNSAFE;
    }
    arena_release(&scratch);
}
