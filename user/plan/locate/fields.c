/*
 * Nameless loops, found by the function pointer that they call for each object. Its offset in its
 * struct is part of a runtime's ABI, and so survives stripping, inlining and new releases.
 */
#include "arch/arch.h"
#include "binary/flow/order.h"
#include "binary/flow/values.h"
#include "plan/locate/spots.h"

/* A loop that calls through the field, or a call of a function that has such loops. */
struct piece {
    struct node *node;
    struct code *callee; /* NULL for a loop */
    unsigned loops;      /* that it runs, one after another */
    unsigned before;     /* loops that can have run before it in its function */
    bool *reached;       /* the nodes that it leads to */
};

typedef VEC(struct piece) piece_vec;

static bool loads_field(const struct gct_operand *operand, uint64_t field)
{
    return operand->size == sizeof(uint64_t) && operand->loads == 1 &&
           operand->reg < GCT_GENERAL_REGS && operand->reg != arch->stack_pointer &&
           (uint64_t)operand->offset == field;
}

static bool calls_field(const struct code *code, const struct node *call, uint64_t field)
{
    const struct gct_operand *pointer = &call->insn.pointer;
    if (call->insn.flow != FLOW_CALL)
        return false;
    if (!pointer->size || pointer->loads)
        return loads_field(pointer, field);
    node_vec writers = value_writers(&code->binary->arena, code, call, pointer->reg);
    vec_each(writer, &writers)
        if (loads_field(&(*writer)->insn.source, field))
            return true;
    return false;
}

struct code *locate_direct_callee(const struct code *code, const struct node *call)
{
    bool runs_once = call->insn.flow == FLOW_CALL && !call->loop && call->next.len;
    return runs_once ? code_callee(code->binary, &call->insn) : NULL;
}

/* Copies of a loop on paths that exclude each other get the same place in the order. */
static unsigned put_in_order(const struct code *code, piece_vec *pieces)
{
    unsigned loops = 0;
    vec_each(piece, pieces)
        piece->reached =
            order_reached(&code->binary->arena, code, &(node_vec){&piece->node, 1, 1}, true);
    for (size_t round = 0; round < pieces->len; round++)
        vec_each(first, pieces)
            vec_each(second, pieces)
                if (first != second && first->reached[second->node->index] &&
                    second->before < first->before + first->loops)
                    second->before = first->before + first->loops;
    vec_each(piece, pieces)
        loops = piece->before + piece->loops > loops ? piece->before + piece->loops : loops;
    return loops;
}

/* Returns how many loops that call through the field the function can run, one after another. */
static unsigned find_pieces(struct code *code, uint64_t field, int depth, piece_vec *pieces)
{
    struct arena *arena = &code->binary->arena;
    u64_vec loops = {0};
    if (!binary_spend(code->binary, 1 + code->nodes.len / 16))
        return 0;
    vec_each(node, &code->nodes) {
        struct code *callee = depth < FIELD_MAX_DEPTH ? locate_direct_callee(code, node) : NULL;
        unsigned inner = callee ? find_pieces(callee, field, depth + 1, &(piece_vec){0}) : 0;
        bool is_loop =
            node->loop && calls_field(code, node, field) && u64_vec_add(arena, &loops, node->loop);
        if ((inner || is_loop) && pieces->len < ORDER_MAX_GROUPS)
            vec_push(arena, pieces, {.node = node, .callee = callee, .loops = inner ?: 1});
    }
    return put_in_order(code, pieces);
}

static void add_node(struct code *code, struct node *node, struct located *found)
{
    add_spot(found, (struct spot){.type = SPOT_INSTRUCTION, .code = code, .node = node});
}

/* Adds the nearest loop on each path to `work`, unless a call or slow instruction lies between. */
static void add_loops_before(struct code *code, const struct node *work, struct located *found)
{
    struct arena *arena = &code->binary->arena;
    bool *seen = arena_array(arena, bool, code->nodes.len);
    node_vec pending = {0};
    u64_vec loops = {0};
    vec_push(arena, &pending, &code->nodes.at[work->index]);
    for (size_t i = 0; i < pending.len; i++) {
        const struct node *later = pending.at[i];
        vec_each(previous, &later->previous) {
            struct node *node = *previous;
            if (seen[node->index])
                continue;
            seen[node->index] = true;
            if (node->loop ? node->loop == work->loop : !insn_is_work(&node->insn))
                vec_push(arena, &pending, node);
            else if (node->loop && u64_vec_add(arena, &loops, node->loop))
                add_node(code, node, found);
        }
    }
}

/* Adds the nth loop that calls through the field, or all for 0. It descends into callees. */
static int add_loops(struct code *code, const struct locator *locator, unsigned nth, int depth,
                     struct located *found, struct error *error)
{
    piece_vec pieces = {0};
    find_pieces(code, locator->field, depth, &pieces);
    vec_each(piece, &pieces) {
        if (nth && (nth <= piece->before || nth > piece->before + piece->loops))
            continue;
        int status = 0;
        if (piece->callee)
            status = add_loops(piece->callee, locator, nth ? nth - piece->before : 0, depth + 1,
                               found, error);
        else if (locator->use == USE_FUNCTION)
            status = add_function(code->binary, code->entry->insn.address, false, found, error);
        else if (locator->use == USE_LOOP_BEFORE)
            add_loops_before(code, piece->node, found);
        else
            add_node(code, piece->node, found);
        if (status < 0)
            return -1;
    }
    return 0;
}

/* Does not descend into callees: one that runs both before and after would count for this step. */
static void add_work_after(struct code *code, const struct locator *locator, struct located *found)
{
    piece_vec earlier = {0}, pieces = {0};
    find_pieces(code, locator->after, 0, &earlier);
    find_pieces(code, locator->field, 0, &pieces);
    vec_each(first, &earlier) {
        vec_each(piece, &pieces) {
            if (!first->reached[piece->node->index] || piece->reached[first->node->index])
                continue;
            add_node(code, piece->node, found);
            struct located before = {0};
            if (!piece->callee)
                add_loops_before(code, piece->node, &before);
            vec_each(loop, &before.spots)
                if (loop->node->loop != first->node->loop && first->reached[loop->node->index])
                    add_node(code, loop->node, found);
        }
    }
}

int locate_field(const struct locator *locator, const struct scope *scope, struct located *found,
                 struct error *error)
{
    vec_each(host, &scope->hosts) {
        if (locator->after)
            add_work_after(*host, locator, found);
        else if (add_loops(*host, locator, locator->nth, 0, found, error) < 0)
            return -1;
    }
    if (locator->use == USE_FUNCTION && found->spots.len > 1 && !locator->each)
        return fail(error, "the %s is ambiguous: there are %zu", found->how, found->spots.len);
    return 0;
}
