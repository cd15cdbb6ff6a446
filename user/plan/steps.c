#include "plan/steps.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "binary/flow/order.h"

#define MAX_MARKS 512
#define MAX_MERGES 32
#define MAX_HOIST 32

/* The step that is running at a node is a name, NULL for none, or one of these. */
static const char unreached[] = "/unreached", varies[] = "/varies";

struct mark {
    struct point point;
    const struct claim *claim;
    enum gct_test test;
};

struct marking {
    struct arena *arena;
    struct code *code;
    struct claim *claims;
    node_vec order;
    bool *passes_through;        /* a call of a function that has steps of its own */
    const struct claim **marked; /* by an unconditional mark on the node */
    const char **running;        /* after each node */
    u64_vec settled;             /* edges that a mark elsewhere takes care of */
    VEC(struct mark) marks;
};

static const char *running_before(const struct marking *marking, const struct node *node)
{
    const char *state = node == marking->code->entry ? NULL : unreached;
    vec_each(previous, &node->previous) {
        const char *incoming = marking->running[(*previous)->index];
        if (state == unreached)
            state = incoming;
        else if (incoming != unreached && !text_equal(state, incoming))
            return varies;
    }
    return state;
}

static void propagate(struct marking *marking)
{
    for (size_t i = 0; i < marking->code->nodes.len; i++)
        marking->running[i] = unreached;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(node, &marking->order) {
            uint32_t i = (*node)->index;
            const char *state = marking->passes_through[i]   ? varies
                                : marking->claims[i].is_work ? marking->claims[i].name
                                : marking->marked[i]         ? marking->marked[i]->name
                                                             : running_before(marking, *node);
            changed |= !text_equal(state, marking->running[i]);
            marking->running[i] = state;
        }
    }
}

static bool add_mark(struct marking *marking, const struct node *node, const struct claim *claim,
                     uint32_t skip_if)
{
    struct frame frame = frames_at(binary_frames(marking->code->binary), node->insn.address);
    if (frame.reg == GCT_REG_NONE || node->insn.cost == PROBE_UNSAFE)
        return false;
    vec_push(marking->arena, &marking->marks,
             {{.insn = &node->insn, .frame = frame, .skip_if = skip_if}, claim, GCT_ALWAYS});
    if (!skip_if)
        marking->marked[node->index] = claim;
    return true;
}

/*
 * Marks the way from `from`, which is no work, to `to`: on an emulated instruction if one is near.
 */
static bool mark_before(struct marking *marking, const struct node *from, const struct node *to,
                        const struct claim *claim)
{
    const struct node *stepped = NULL;
    for (int i = 0; i < MAX_HOIST && !marking->claims[from->index].is_work; i++) {
        const struct insn *insn = &from->insn;
        if (insn->cost == PROBE_EMULATED && insn->flow == FLOW_BRANCH) {
            /*
             * The step's own test for an empty list starts it too, so an idle step still has a row.
             */
            bool own = claim->name && !marking->marked[from->index] &&
                       text_equal(marking->claims[from->index].name, claim->name);
            return add_mark(marking, from, claim, own ? 0 : place_skip_unless(from, to));
        }
        if (marking->marked[from->index] || from->next.len > 1)
            break;
        if (insn->cost == PROBE_EMULATED)
            return add_mark(marking, from, claim, 0);
        if (!stepped && insn->cost == PROBE_STEPPED)
            stepped = from;
        if (node_is_join(marking->code, from) || !from->previous.len)
            break;
        to = from;
        from = from->previous.at[0];
    }
    return stepped && add_mark(marking, stepped, claim, 0);
}

/*
 * A call that falls straight into a loop leaves no room, so the callee's returns to it are the
 * mark.
 */
static bool mark_in_callee(struct marking *marking, const struct node *call,
                           const struct claim *claim)
{
    struct binary *binary = marking->code->binary;
    struct error ignored;
    uint64_t address = binary_callee(binary, &call->insn).address;
    /* Any other callee may also run once for each object. */
    bool is_rare =
        marking->claims[call->index].depth == CLAIM_BY_CALL || marking->passes_through[call->index];
    const struct code *callee = address && is_rare ? code_at(binary, address, &ignored) : NULL;
    struct point point = {.frame = frames_at(binary_frames(binary), insn_end(&call->insn)),
                          .early = true};
    if (!callee || point.frame.reg == GCT_REG_NONE)
        return false;
    vec_each(node, &callee->nodes)
        if (node->leaves || (node->insn.flow == FLOW_RETURN && node->insn.cost == PROBE_UNSAFE))
            return false;
    if (point.frame.reg == arch.stack_pointer)
        point.frame.offset += arch.call_pushes;
    point.operands.at[SLOT_LEFT] = arch.return_address;
    point.operands.at[SLOT_RIGHT] = (struct gct_operand){
        .reg = GCT_REG_NONE, .offset = (int64_t)insn_end(&call->insn), .size = 8};
    vec_each(node, &callee->nodes) {
        point.insn = &node->insn;
        if (node->insn.flow == FLOW_RETURN)
            vec_push(marking->arena, &marking->marks, {point, claim, GCT_RETURNS_TO});
    }
    return true;
}

/* No mark fits between two pieces of work, so they share a row whose name says so. */
static void merge(struct marking *marking, const struct node *first, const struct node *second)
{
    struct claim *before = &marking->claims[first->index], *after = &marking->claims[second->index];
    if (!after->loop)
        after->loop = second->index + 1;
    /* Plain code that cannot carry a mark joins the work after it, and the search moves back. */
    if (!before->is_work) {
        *before = *after;
        return;
    }
    const char *name = arena_printf(marking->arena, "%.100s+%.100s", before->name ?: "other",
                                    after->name ?: "other");
    uint32_t first_loop = before->loop, second_loop = after->loop;
    vec_each(node, &marking->code->nodes) {
        struct claim *own = &marking->claims[node->index];
        if (node == first || (own->loop && (own->loop == first_loop || own->loop == second_loop))) {
            own->name = name;
            own->loop = second_loop;
        }
    }
    marking->passes_through[first->index] = false;
}

enum progress {
    COMPLETE,
    MARKED,
    MERGED
};

static enum progress mark_work(struct marking *marking, const struct node *node)
{
    const struct claim *claim = &marking->claims[node->index];
    if (!claim->loop &&
        (marking->marked[node->index] || text_equal(running_before(marking, node), claim->name)))
        return COMPLETE;
    if (!claim->loop && add_mark(marking, node, claim, 0))
        return MARKED;
    vec_each(previous, &node->previous) {
        const struct node *from = *previous;
        const char *state = marking->running[from->index];
        if (state == unreached || text_equal(state, claim->name) ||
            (claim->loop && marking->claims[from->index].loop == claim->loop) ||
            !u64_vec_add(marking->arena, &marking->settled,
                         (uint64_t)from->index << 32 | node->index))
            continue;
        bool is_call = from->insn.flow == FLOW_CALL && !marking->claims[from->index].loop;
        if (is_call ? mark_in_callee(marking, from, claim)
                    : mark_before(marking, from, node, claim))
            return MARKED;
        merge(marking, from, node);
        return MERGED;
    }
    return COMPLETE;
}

/* One mark at a time, from the entry on, because each can make later ones needless. */
static int place_marks(struct marking *marking, struct error *error)
{
    for (int merges = 0; merges <= MAX_MERGES && marking->marks.len <= MAX_MARKS;) {
        propagate(marking);
        enum progress progress = COMPLETE;
        for (size_t i = 0; progress == COMPLETE && i < marking->order.len; i++)
            if (marking->claims[marking->order.at[i]->index].is_work)
                progress = mark_work(marking, marking->order.at[i]);
        if (progress == COMPLETE)
            return 0;
        if (progress == MERGED) {
            merges++;
            marking->marks.len = marking->settled.len = 0;
            memset(marking->marked, 0, marking->code->nodes.len * sizeof(const struct claim *));
        }
    }
    return fail(error,
                "the function at %#" PRIx64 " cannot be cut into steps with at most %d probes",
                marking->code->entry->insn.address, MAX_MARKS);
}

static void emit(struct cutting *cutting, const struct marking *marking, bool is_callee)
{
    /* A branch can carry a mark for both ways and another for one, which must then come second. */
    for (int conditional = 0; conditional < 2; conditional++) {
        vec_each(mark, &marking->marks) {
            if (!!mark->point.skip_if != conditional)
                continue;
            struct gct_op op = cutting->model;
            op.action = GCT_STEP;
            op.flags |= GCT_IS_STEP | (is_callee ? GCT_LINGERS : 0);
            op.label = labels_add(&cutting->draft->plan->labels, mark->claim->name);
            op.test = (uint8_t)mark->test;
            draft_add(cutting->draft, &mark->point, op);
            if (mark->claim->step)
                mark->claim->step->probes++;
        }
    }
}

static int cut(struct cutting *cutting, struct code *code, bool is_callee, struct error *error)
{
    struct arena *arena = &code->binary->arena;
    size_t count = code->nodes.len;
    if (!u64_vec_add(arena, &cutting->visited, code->entry->insn.address))
        return 0;
    struct marking marking = {
        .arena = arena,
        .code = code,
        .claims = claims_of(code, &cutting->steps, cutting->lone),
        .order = order_from_entry(arena, code),
        .passes_through = arena_array(arena, bool, count),
        .marked = arena_array(arena, const struct claim *, count),
        .running = arena_array(arena, const char *, count),
    };
    node_vec calls = locate_calls_in(code, &(struct locator){.names = cutting->through});
    vec_each(call, &calls) {
        uint64_t address = binary_callee(code->binary, &(*call)->insn).address;
        if ((*call)->loop || !address)
            continue;
        struct code *callee = code_at(code->binary, address, error);
        if (!callee || cut(cutting, callee, true, error) < 0)
            return -1;
        marking.passes_through[(*call)->index] = true;
    }
    if (!marking.claims)
        return 0;
    if (code->entry->loop && marking.claims[code->entry->index].loop &&
        marking.claims[code->entry->index].name)
        return fail(error, "its loop starts at the first instruction of its function, which leaves "
                           "no place for a probe");
    if (place_marks(&marking, error) < 0)
        return -1;
    emit(cutting, &marking, is_callee);
    return 0;
}

int steps_cut(struct cutting *cutting, struct code *code, struct error *error)
{
    return cut(cutting, code, false, error);
}
