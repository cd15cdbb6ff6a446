#include "plan/steps/claims.h"

#include "base/text.h"
#include "binary/flow/loops.h"
#include "binary/flow/order.h"

#define MAX_OUTER_LOOPS 8

struct claiming {
    struct arena *arena;
    struct code *code;
    const struct inlined **origins;
    struct claim *claims;
    const string_vec *brief;
    bool is_nameless; /* steps were found without DWARF, so unowned loops cannot be named */
};

static void claim(struct claim *slot, struct step *step, const void *instance, unsigned depth)
{
    if (!slot->step || depth < slot->depth)
        *slot = (struct claim){
            .name = step->rule->name, .step = step, .instance = instance, .depth = depth};
}

static bool claim_inlined(struct claiming *claiming, struct step *step, const char *name)
{
    bool found = false;
    for (size_t i = 0; claiming->origins && i < claiming->code->nodes.len; i++) {
        const struct inlined *match = NULL;
        unsigned depth = 0;
        for (const struct inlined *at = claiming->origins[i]; at; at = at->parent, depth++) {
            if (inlined_is(at, name)) {
                match = at;
                depth = 0;
            }
        }
        if (match)
            claim(&claiming->claims[i], step, match, depth);
        found |= match != NULL;
    }
    return found;
}

static void claim_anchors(struct claiming *claiming, struct step *step)
{
    claiming->is_nameless |= step->anchors.spots.len > 0;
    vec_each(anchor, &step->anchors.spots) {
        if (anchor->code != claiming->code)
            continue;
        uint32_t loop = anchor->node->loop;
        vec_each(node, &claiming->code->nodes)
            if (loop ? node->loop == loop : node == anchor->node)
                claim(&claiming->claims[node->index], step, anchor->node, loop ? 0 : CLAIM_BY_CALL);
    }
}

static void claim_step(struct claiming *claiming, struct step *step, bool lone)
{
    claim_anchors(claiming, step);
    vec_each(alternative, &step->rule->find) {
        const struct locator *locator = &alternative->begin;
        bool found = false;
        for (size_t i = 0; locator->type == LOCATE_FUNCTION && i < locator->names.len; i++)
            found |= claim_inlined(claiming, step, locator->names.at[i]);
        node_vec calls = lone ? (node_vec){0} : locate_calls_in(claiming->code, locator);
        vec_each(call, &calls)
            claim(&claiming->claims[(*call)->index], step, *call, CLAIM_BY_CALL);
        if (found || calls.len)
            return;
    }
}

/* Cuts the back edges of loops around the step: those closed by a branch that is not the step's. */
static bool cut_outer_loops(struct claiming *claiming, const uint32_t *loops, bool *cut)
{
    const struct code *code = claiming->code;
    bool *has_step = arena_array(claiming->arena, bool, code->nodes.len + 1);
    bool changed = false;
    vec_each(node, &code->nodes)
        has_step[loops[node->index]] |= claiming->claims[node->index].step != NULL;
    vec_each(node, &code->nodes) {
        uint32_t loop = loops[node->index];
        bool entered = node == code->entry, own = false;
        vec_each(previous, &node->previous) {
            entered |= loops[(*previous)->index] != loop;
            own |= loops[(*previous)->index] == loop && claiming->claims[(*previous)->index].step;
        }
        if (!loop || !has_step[loop] || !entered || own)
            continue;
        changed = cut[node->index] = true;
        /* Each turn of such a loop ends the step, so that each is counted. */
        vec_each(previous, &node->previous)
            claiming->claims[(*previous)->index].is_work |= loops[(*previous)->index] == loop;
    }
    return changed;
}

static void find_work(struct claiming *claiming, bool lone)
{
    const struct code *code = claiming->code;
    bool *cut = arena_array(claiming->arena, bool, code->nodes.len);
    const uint32_t *loops = loops_find(claiming->arena, code, cut);
    for (int i = 0; lone && i < MAX_OUTER_LOOPS && cut_outer_loops(claiming, loops, cut); i++)
        loops = loops_find(claiming->arena, code, cut);
    vec_each(node, &code->nodes) {
        struct claim *own = &claiming->claims[node->index];
        own->loop = loops[node->index];
        /* A call that never returns, as after a failed check, ends no span that is reported. */
        bool calls = node->insn.flow == FLOW_CALL && (node->next.len || own->step);
        own->is_work |= own->loop || calls || node->leaves;
        if (lone && node->leaves && own->step)
            own->step->cut_short = true;
        /* With no parent to end it, a lone step must end before its function does. */
        if (lone && (node->insn.flow == FLOW_RETURN || node->leaves))
            *own = (struct claim){.is_work = true};
    }
}

/* The innermost inlined function that most of the loop came from. */
static const char *loop_origin(const struct claiming *claiming, const node_vec *loop)
{
    const struct inlined *at =
        claiming->origins ? claiming->origins[loop->at[loop->len / 2]->index] : NULL;
    for (; at; at = at->parent) {
        size_t covered = 0;
        vec_each(node, loop)
            for (const struct inlined *origin = claiming->origins[(*node)->index]; origin;
                 origin = origin->parent)
                covered += origin == at;
        if (covered * 4 >= loop->len * 3)
            return at->name;
    }
    return binary_describe(claiming->code->binary, claiming->code->entry->insn.address);
}

/* A step owns a loop if most of the loop is inlined from it, or if the loop calls nothing else. */
static struct claim loop_owner(const struct claiming *claiming, const node_vec *loop)
{
    struct claim leader = {0};
    size_t lead = 0, share = 0, calls = 0, own_calls = 0;
    vec_each(node, loop) {
        const struct claim *vote = &claiming->claims[(*node)->index];
        if (vote->step && !lead)
            leader = *vote;
        if (vote->step)
            lead = vote->step == leader.step ? lead + 1 : lead - 1;
    }
    vec_each(node, loop) {
        const struct claim *vote = &claiming->claims[(*node)->index];
        bool is_call = (*node)->insn.flow == FLOW_CALL;
        if (is_call && vote->step && vote->step != leader.step)
            return (struct claim){0};
        share += vote->step == leader.step;
        calls += is_call;
        own_calls += is_call && vote->step;
    }
    return share * 2 > loop->len || (calls && own_calls == calls) ? leader : (struct claim){0};
}

/* No loop is brief without DWARF, since each would seem to come from the enclosing function. */
static bool is_brief(const struct claiming *claiming, const node_vec *loop)
{
    vec_each(node, loop)
        if (claiming->claims[(*node)->index].step)
            return false;
    vec_each(name, claiming->brief)
        if (claiming->origins && text_equal(*name, loop_origin(claiming, loop)))
            return true;
    return false;
}

static void settle_loops(struct claiming *claiming, bool lone)
{
    const struct code *code = claiming->code;
    node_vec *loops = arena_array(claiming->arena, node_vec, code->nodes.len + 1);
    vec_each(node, &code->nodes)
        if (claiming->claims[node->index].loop)
            vec_push(claiming->arena, &loops[claiming->claims[node->index].loop], node);
    for (uint32_t number = 1; number <= code->nodes.len; number++) {
        if (!loops[number].len)
            continue;
        struct claim owner = loop_owner(claiming, &loops[number]);
        owner.is_work = !is_brief(claiming, &loops[number]);
        if (owner.is_work && !owner.step && !lone && !claiming->is_nameless)
            owner.name =
                arena_printf(claiming->arena, "loop in %s", loop_origin(claiming, &loops[number]));
        owner.loop = number;
        vec_each(node, &loops[number]) {
            struct claim *own = &claiming->claims[(*node)->index];
            if (own->step && own->step != owner.step)
                own->step->in_shared_loop = true;
            *own = owner;
        }
    }
}

static void number_repeats(struct claiming *claiming, const struct step *step)
{
    size_t count = claiming->code->nodes.len;
    uint8_t *group_of = arena_array(claiming->arena, uint8_t, count);
    const void *instances[ORDER_MAX_GROUPS] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct claim *own = &claiming->claims[i];
        if (own->step != step)
            continue;
        uint8_t group = 1;
        while (group + 1 < ORDER_MAX_GROUPS && instances[group] &&
               instances[group] != own->instance)
            group++;
        instances[group] = own->instance;
        group_of[i] = own->is_work ? group : 0;
    }
    unsigned ranks[ORDER_MAX_GROUPS] = {0};
    order_rank(claiming->code, group_of, ranks);
    for (size_t i = 0; i < count; i++)
        for (size_t group = 1; claiming->claims[i].step == step && group < ORDER_MAX_GROUPS;
             group++)
            if (instances[group] == claiming->claims[i].instance)
                claiming->claims[i].name =
                    arena_printf(claiming->arena, "%s#%u", step->rule->name, ranks[group] ?: 1);
}

struct claim *claims_of(struct code *code, step_vec *steps, const string_vec *brief, bool lone)
{
    struct arena *arena = &code->binary->arena;
    struct claiming claiming = {
        arena, code, inlines_of(arena, code), arena_array(arena, struct claim, code->nodes.len),
        brief, false};
    vec_each(step, steps)
        claim_step(&claiming, step, lone);
    find_work(&claiming, lone);
    settle_loops(&claiming, lone);

    bool any = false;
    vec_each(node, &code->nodes) {
        const struct claim *own = &claiming.claims[node->index];
        if (!own->step || !own->is_work)
            continue;
        any = true;
        if (own->step->anchors.spots.len)
            own->step->how = own->step->anchors.how;
        if (!own->step->how)
            own->step->how = arena_printf(
                arena, "%s %s", own->depth == CLAIM_BY_CALL ? "called from" : "inlined in",
                binary_describe(code->binary, code->entry->insn.address));
    }
    vec_each(step, steps)
        if (step->rule->numbered)
            number_repeats(&claiming, step);
    return any ? claiming.claims : NULL;
}
