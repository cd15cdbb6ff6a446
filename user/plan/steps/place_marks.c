#include "plan/steps/place_marks.h"

#include <inttypes.h>

#include "base/text.h"

#define MAX_MARKS 512
#define MAX_MERGES 32
#define MAX_OMITTED_MARKS 32
#define MAX_HOIST 32
#define MAX_HOIST_VISITS 256

/* A search for the marks that cover all ways into one piece of work. */
struct search {
    const struct claim *claim;
    bool may_step;
    int visits;
    mark_vec marks;
    const struct node *obstacle; /* where it failed */
};

/* Proposes a mark on the node, for its edge to `only_to` or, if that is NULL, for all its edges. */
static bool propose(const struct marking *marking, struct search *search, const struct node *node,
                    const struct node *only_to)
{
    struct frame frame = frames_at(binary_frames(marking->code->binary), node->insn.address);
    if (frame.reg == GCT_REG_NONE || node->insn.cost == PROBE_UNSAFE)
        return false;
    uint32_t skip_if = only_to ? place_skip_unless(node, only_to) : 0;
    struct mark mark = {{.insn = &node->insn, .frame = frame, .skip_if = skip_if},
                        search->claim,
                        skip_if ? marking_way(marking, node, only_to)
                                : &marking->marked[node->index]};
    vec_each(other, &search->marks)
        if (other->slot == mark.slot)
            return true;
    vec_push(marking->arena, &search->marks, mark);
    return true;
}

static void accept(struct marking *marking, const struct search *search)
{
    vec_each(mark, &search->marks) {
        vec_push(marking->arena, &marking->marks, *mark);
        *mark->slot = mark->claim;
    }
}

/* If no mark fits between a call and the next work, marks the callee's returns to that call. */
static bool propose_in_callee(const struct marking *marking, struct search *search,
                              const struct node *call)
{
    struct frame frame = frames_at(binary_frames(marking->code->binary), insn_end(&call->insn));
    /* Only a step's callee is known to be rare. Any other may also run once for each object. */
    bool is_rare =
        marking->claims[call->index].depth == CLAIM_BY_CALL || marking->passes_through[call->index];
    /* The mark needs the caller's frame, which is carried back into the callee as an operand. */
    struct operands operands = {0};
    if (frame.reg != arch->stack_pointer)
        operands.at[SLOT_VALUE] = (struct gct_operand){.reg = frame.reg, .size = 8};
    struct placement exits = {0};
    if (!is_rare || frame.reg == GCT_REG_NONE ||
        !place_in_callee(marking->code, call, operands, &exits) || !exits.points.len ||
        (!search->may_step && !placement_is_cheap(&exits, 0)))
        return false;
    vec_each(point, &exits.points) {
        const struct gct_operand *base = &point->operands.at[SLOT_VALUE];
        if (base->size && (base->loads || base->offset || base->size != sizeof(uint64_t)))
            return false;
        point->frame = base->size
                           ? (struct frame){base->reg, frame.offset}
                           : (struct frame){point->frame.reg, point->frame.offset + frame.offset};
        vec_push(marking->arena, &search->marks,
                 {*point, search->claim, &marking->fallen[call->index]});
    }
    return true;
}

static bool is_plain(const struct marking *marking, const struct node *node)
{
    const struct claim *claim = &marking->claims[node->index];
    return !claim->is_work && !claim->loop && !insn_is_work(&node->insn);
}

/* Whether the first work on every path from the node belongs to the same row as the claim. */
static bool leads_only_to(const struct marking *marking, const struct node *node,
                          const struct claim *claim, int *visits)
{
    const struct claim *own = &marking->claims[node->index];
    if (own->is_work)
        return text_equal(own->name, claim->name);
    if (!is_plain(marking, node) || !node->next.len || ++*visits > MAX_HOIST_VISITS)
        return false;
    vec_each(next, &node->next)
        if (!leads_only_to(marking, *next, claim, visits))
            return false;
    return true;
}

/*
 * Whether a mark on a branch should act whichever way it goes. The probe fires anyway, so that can
 * spare a later mark. A step's own test for an empty list begins it too, so an idle step has a row.
 */
static bool marks_both_ways(const struct marking *marking, const struct node *branch,
                            const struct claim *claim)
{
    const char *own = marking->claims[branch->index].name;
    return !marking->marked[branch->index] && ((own && text_equal(own, claim->name)) ||
                                               leads_only_to(marking, branch, claim, &(int){0}));
}

/* Covers the way from `from` to `to` with the nearest emulated instructions before it. */
static bool propose_emulated(const struct marking *marking, struct search *search,
                             const struct node *from, const struct node *to, int distance)
{
    const struct insn *insn = &from->insn;
    const struct claim *own = &marking->claims[from->index];
    if (!marking_needed(marking, from, to, search->claim))
        return true;
    search->obstacle = from;
    if (!is_plain(marking, from))
        return insn->flow == FLOW_CALL && !own->loop && propose_in_callee(marking, search, from);
    if (insn->cost == PROBE_EMULATED && insn->flow == FLOW_BRANCH)
        return propose(marking, search, from,
                       marks_both_ways(marking, from, search->claim) ? NULL : to);
    if (marking->marked[from->index] || from->next.len > 1)
        return false;
    if (insn->cost == PROBE_EMULATED)
        return propose(marking, search, from, NULL);
    if (from == marking->code->entry || distance == MAX_HOIST ||
        ++search->visits > MAX_HOIST_VISITS)
        return false;
    vec_each(previous, &from->previous)
        if (!propose_emulated(marking, search, *previous, from, distance + 1))
            return false;
    return true;
}

/* Marks the straight run at its last safe instruction, or at padding, which may be emulated. */
static bool propose_stepped(const struct marking *marking, struct search *search,
                            const struct node *from)
{
    const struct node *best = NULL;
    for (int i = 0; i < MAX_HOIST && is_plain(marking, from) && !marking->marked[from->index] &&
                    from->next.len == 1;
         i++) {
        if (from->insn.cost != PROBE_UNSAFE && (!best || from->insn.padding))
            best = from;
        if (node_is_join(marking->code, from) || !from->previous.len)
            break;
        from = from->previous.at[0];
    }
    return best && propose(marking, search, best, NULL);
}

static void rename_loop(struct marking *marking, uint32_t loop, struct claim claim)
{
    claim.loop = loop;
    for (size_t i = 0; loop && i < marking->code->nodes.len; i++)
        if (marking->claims[i].loop == loop)
            marking->claims[i] = claim;
}

/*
 * Omits the mark between two pieces of work if no step's row suffers. A brief loop joins the work
 * after it, and loops that no step owns become the parent's own time.
 */
static bool omit_mark(struct marking *marking, const struct node *first, const struct node *second)
{
    const struct claim before = marking->claims[first->index],
                       after = marking->claims[second->index];
    if (marking->omitted_marks == MAX_OMITTED_MARKS)
        return false;
    if (before.loop && !before.is_work) {
        rename_loop(marking, before.loop, after);
    } else if (before.is_work && !before.step && !after.step && (before.name || after.name) &&
               !marking->passes_through[first->index]) {
        rename_loop(marking, before.loop, (struct claim){.is_work = true});
        rename_loop(marking, after.loop, (struct claim){.is_work = true});
    } else {
        return false;
    }
    marking->omitted_marks++;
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
    OMITTED,
    MERGED
};

/* Tries in order of preference: emulated marks, no mark, a single-stepped mark, a shared row. */
static enum progress mark_way(struct marking *marking, const struct node *from,
                              const struct node *to)
{
    const struct claim *claim = &marking->claims[to->index];
    struct search search = {.claim = claim};
    if (!propose_emulated(marking, &search, from, to, 0)) {
        if (omit_mark(marking, search.obstacle, to))
            return OMITTED;
        search = (struct search){.claim = claim, .may_step = true};
        if (!propose_stepped(marking, &search, from) &&
            !propose_emulated(marking, &search, from, to, 0)) {
            merge(marking, from, to);
            return MERGED;
        }
    }
    accept(marking, &search);
    return MARKED;
}

/* Marks the call itself, unless it is single-stepped and every path to it has a cheaper place. */
static bool mark_call(struct marking *marking, const struct node *call)
{
    struct search search = {.claim = &marking->claims[call->index]};
    bool before = call->insn.cost != PROBE_EMULATED && call != marking->code->entry;
    vec_each(previous, &call->previous)
        before = before && propose_emulated(marking, &search, *previous, call, 0);
    if (!before) {
        search.marks.len = 0;
        if (!propose(marking, &search, call, NULL))
            return false;
    }
    accept(marking, &search);
    return true;
}

static enum progress mark_work(struct marking *marking, const struct node *node)
{
    const struct claim *claim = &marking->claims[node->index];
    if (!claim->loop && (marking->marked[node->index] || marking_reaches(marking, node, claim)))
        return COMPLETE;
    if (!claim->loop && mark_call(marking, node))
        return MARKED;
    vec_each(previous, &node->previous) {
        const struct node *from = *previous;
        if (marking_needed(marking, from, node, claim) &&
            !(claim->loop && marking->claims[from->index].loop == claim->loop))
            return mark_way(marking, from, node);
    }
    return COMPLETE;
}

/* One mark at a time, from the entry on, because each can make later ones needless. */
int place_marks(struct marking *marking, struct error *error)
{
    for (int merges = 0; merges <= MAX_MERGES && marking->marks.len <= MAX_MARKS &&
                         binary_spend(marking->code->binary, 1 + marking->order.len / 64);) {
        marking_propagate(marking);
        enum progress progress = COMPLETE;
        for (size_t i = 0; progress == COMPLETE && i < marking->order.len; i++)
            if (marking->claims[marking->order.at[i]->index].is_work)
                progress = mark_work(marking, marking->order.at[i]);
        if (progress == COMPLETE) {
            marking_drop_needless(marking);
            return 0;
        }
        if (progress != MARKED) {
            merges += progress == MERGED;
            vec_each(mark, &marking->marks)
                *mark->slot = NULL;
            marking->marks.len = 0;
        }
    }
    return fail(error,
                "the function at %#" PRIx64 " cannot be cut into steps with at most %d probes",
                marking->code->entry->insn.address, MAX_MARKS);
}
