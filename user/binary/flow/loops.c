#include "binary/flow/loops.h"

/* Tarjan's algorithm, with its recursion in an array: a function can be very long. */
struct search {
    const bool *cut;
    uint32_t *loops;
    struct visit {
        uint32_t order, lowest, edge;
        bool pending, self_edge;
    } * visits;
    const struct node **path, **pending;
    uint32_t path_len, pending_len, clock;
};

static void enter(struct search *search, const struct node *node)
{
    search->clock++;
    search->visits[node->index] = (struct visit){search->clock, search->clock, 0, true, false};
    search->path[search->path_len++] = node;
    search->pending[search->pending_len++] = node;
}

static void lower(struct visit *visit, uint32_t order)
{
    if (order < visit->lowest)
        visit->lowest = order;
}

static void leave(struct search *search, const struct node *node)
{
    const struct visit *visit = &search->visits[node->index];
    if (--search->path_len)
        lower(&search->visits[search->path[search->path_len - 1]->index], visit->lowest);
    if (visit->lowest != visit->order)
        return;
    bool cyclic = visit->self_edge || search->pending[search->pending_len - 1] != node;
    const struct node *member;
    do {
        member = search->pending[--search->pending_len];
        search->visits[member->index].pending = false;
        search->loops[member->index] = cyclic ? node->index + 1 : 0;
    } while (member != node);
}

static void explore(struct search *search, const struct node *root)
{
    enter(search, root);
    while (search->path_len) {
        const struct node *node = search->path[search->path_len - 1];
        struct visit *visit = &search->visits[node->index];
        if (visit->edge == node->next.len) {
            leave(search, node);
            continue;
        }
        const struct node *next = node->next.at[visit->edge++];
        if (search->cut && search->cut[next->index])
            continue;
        visit->self_edge |= next == node;
        if (!search->visits[next->index].order)
            enter(search, next);
        else if (search->visits[next->index].pending)
            lower(visit, search->visits[next->index].order);
    }
}

uint32_t *loops_find(struct arena *arena, const struct code *code, const bool *cut)
{
    struct arena scratch = {0};
    size_t count = code->nodes.len;
    struct search search = {
        .cut = cut,
        .loops = arena_array(arena, uint32_t, count),
        .visits = arena_array(&scratch, struct visit, count),
        .path = arena_array(&scratch, const struct node *, count),
        .pending = arena_array(&scratch, const struct node *, count),
    };
    vec_each(node, &code->nodes)
        if (!search.visits[node->index].order)
            explore(&search, node);
    arena_release(&scratch);
    return search.loops;
}
