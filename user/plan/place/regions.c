#include "plan/place/regions.h"

/* How many callers up a span's two ends may meet. */
#define MAX_LEVELS 2
#define MAX_CALLERS 32
#define MAX_GUARD_DISTANCE 16

/* A place where a span begins, or one where it ends. */
struct edge {
    struct code *code;
    struct node *node;
    bool is_sure; /* not only on one way of a branch */
    bool is_call; /* somewhere inside this call */
};

typedef VEC(struct edge) edge_vec;

void outline_add_spots(struct draft *draft, struct outline *outline, const struct located *spots)
{
    struct arena *arena = &draft->binary->arena;
    vec_each(spot, &spots->spots) {
        if (spot->type != SPOT_FUNCTION) {
            vec_push(arena, &outline->nodes, spot->node);
            continue;
        }
        vec_each(node, &spot->code->nodes) {
            vec_push(arena, &outline->nodes, node);
            /* Others may call it too, but then the phase around this one is not open. */
            const struct code *callee = node->leaves && outline->region.within
                                            ? code_callee(draft->binary, &node->insn)
                                            : NULL;
            for (size_t i = 0; callee && i < callee->nodes.len; i++)
                vec_push(arena, &outline->nodes, &callee->nodes.at[i]);
        }
    }
}

/* Unprobed, the program branches around a USDT site, perhaps into a copy of what follows. */
static struct node *guard_of(struct node *site)
{
    struct node *node = site;
    for (int steps = 0; steps < MAX_GUARD_DISTANCE && node->previous.len == 1; steps++)
        if ((node = *node->previous.at)->next.len > 1)
            return node;
    return site;
}

static edge_vec edges_of(struct binary *binary, const struct placement *placement)
{
    edge_vec edges = {0};
    vec_each(point, &placement->points) {
        struct error ignored;
        struct code *code = code_around(binary, point->insn->address, &ignored);
        struct node *node = code ? code_node(code, point->insn->address) : NULL;
        if (!node)
            continue;
        vec_push(&binary->arena, &edges, {code, node, !point->skip_if, false});
        if (point->semaphore)
            vec_push(&binary->arena, &edges, {code, guard_of(node), true, false});
    }
    return edges;
}

/* Flags what can run after, or before, one sort of edge without passing one of the other sort. */
static bool *reach(const struct code *code, const edge_vec *from, const edge_vec *until,
                   bool is_forward)
{
    struct arena *arena = &code->binary->arena;
    bool *reached = arena_array(arena, bool, code->nodes.len),
         *stops = arena_array(arena, bool, code->nodes.len);
    node_vec work = {0};
    vec_each(edge, until)
        if (edge->code == code && edge->is_sure)
            stops[edge->node->index] = true;
    vec_each(edge, from) {
        if (edge->code == code && !reached[edge->node->index]) {
            vec_push(arena, &work, edge->node);
            reached[edge->node->index] = true;
        }
    }
    for (size_t i = 0, seeds = work.len; i < work.len; i++) {
        if (i >= seeds && stops[work.at[i]->index])
            continue;
        const node_vec *others = is_forward ? &work.at[i]->next : &work.at[i]->previous;
        vec_each(other, others) {
            if (!reached[(*other)->index])
                vec_push(arena, &work, *other);
            reached[(*other)->index] = true;
        }
    }
    arena_drop(arena, stops);
    arena_drop(arena, work.at);
    return reached;
}

/* Flags what the function can come to without having passed any of these. */
static bool *reach_without(struct code *code, const edge_vec *starts)
{
    struct arena *arena = &code->binary->arena;
    edge_vec stops = {0};
    vec_each(start, starts)
        vec_push(arena, &stops, {start->code, start->node, true, start->is_call});
    struct edge entry = {.code = code, .node = code->entry};
    bool is_at_entry = false;
    vec_each(start, starts)
        is_at_entry |= start->node == code->entry;
    bool *reached = reach(code, &(edge_vec){&entry, !is_at_entry, 1}, &stops, true);
    vec_each(start, starts)
        if (start->code == code)
            reached[start->node->index] = false;
    return reached;
}

static code_vec hosts_of(struct arena *arena, const edge_vec *edges)
{
    code_vec hosts = {0};
    vec_each(edge, edges)
        code_vec_add(arena, &hosts, edge->code);
    return hosts;
}

static bool has_edge(const edge_vec *edges, const struct code *code)
{
    vec_each(edge, edges)
        if (edge->code == code)
            return true;
    return false;
}

/* Gives the calls of each function that has only this sort of edge, and so stand for it. */
static edge_vec lifted(struct binary *binary, const edge_vec *edges, size_t first,
                       const edge_vec *others)
{
    edge_vec calls = {0};
    code_vec hosts =
        hosts_of(&binary->arena, &(edge_vec){edges->at + first, edges->len - first, 0});
    vec_each(host, &hosts) {
        struct located callers = {0};
        struct error ignored;
        if (has_edge(others, *host) || locate_callers(*host, &callers, &ignored) < 0 ||
            callers.spots.len > MAX_CALLERS)
            continue;
        vec_each(call, &callers.spots)
            vec_push(&binary->arena, &calls, {call->code, call->node, true, true});
    }
    return calls;
}

static bool ends_before(const edge_vec *ends, const struct node *node)
{
    vec_each(end, ends)
        if (end->node == node && !end->is_call)
            return true;
    return false;
}

void outline_add_between(struct draft *draft, struct outline *outline,
                         const struct placement *starts, const struct placement *ends)
{
    struct binary *binary = draft->binary;
    edge_vec edges[2] = {edges_of(binary, starts), edges_of(binary, ends)};
    size_t done[2] = {0};
    for (int level = 0; level < MAX_LEVELS && edges[0].len && edges[1].len; level++) {
        for (size_t side = 0; side < 2; side++) {
            edge_vec calls = lifted(binary, &edges[side], done[side], &edges[!side]);
            done[side] = edges[side].len;
            vec_each(call, &calls)
                vec_push(&binary->arena, &edges[side], *call);
        }
    }
    code_vec hosts = hosts_of(&binary->arena, &edges[0]);
    vec_each(host, &hosts) {
        /* A stack must never show a pause where there is none. Inner phases may be likely ones. */
        const bool *follows = reach(*host, &edges[0], &edges[1], true),
                   *leads = reach(*host, &edges[1], &edges[0], false),
                   *avoids = reach_without(*host, &edges[0]);
        vec_each(node, &(*host)->nodes)
            if (follows[node->index] && leads[node->index] &&
                (outline->region.within || !avoids[node->index]) && !ends_before(&edges[1], node))
                vec_push(&binary->arena, &outline->nodes, node);
    }
}

static int by_address(const void *a, const void *b)
{
    return ORDER((*(struct node *const *)a)->insn.address,
                 (*(struct node *const *)b)->insn.address);
}

void outline_finish(struct draft *draft, struct outline *outline)
{
    struct plan *plan = draft->plan;
    range_vec *ranges = &outline->region.ranges;
    vec_sort(&outline->nodes, by_address);
    vec_each(node, &outline->nodes) {
        const struct insn *insn = &(*node)->insn;
        if (ranges->len && ranges->at[ranges->len - 1].end >= insn->address)
            ranges->at[ranges->len - 1].end = insn_end(insn);
        else
            vec_push(&plan->arena, ranges, {insn->address, insn_end(insn)});
    }
    if (ranges->len && ranges->len <= REGION_MAX_RANGES && plan->regions.len < PLAN_MAX_REGIONS)
        vec_push(&plan->arena, &plan->regions, outline->region);
}
