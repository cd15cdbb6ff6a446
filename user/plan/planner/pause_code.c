#include "plan/planner/pause_code.h"

#include "binary/flow/order.h"

static void add_node(struct plan *plan, const struct node *node)
{
    struct range *last =
        plan->pause_code.len ? &plan->pause_code.at[plan->pause_code.len - 1] : NULL;
    if (last && last->end == node->insn.address)
        last->end = insn_end(&node->insn);
    else if (plan->pause_code.len < PLAN_MAX_PAUSE_RANGES)
        vec_push(&plan->arena, &plan->pause_code, {node->insn.address, insn_end(&node->insn)});
}

static void add_function(struct plan *plan, const struct code *code)
{
    vec_each(node, &code->nodes)
        add_node(plan, node);
}

/* A flag for each node of the function: whether it follows one of the spots, or leads to one. */
static bool *reach(const struct code *code, const struct located *spots, bool is_forward)
{
    struct arena *arena = &code->binary->arena;
    node_vec nodes = {0};
    vec_each(spot, &spots->spots)
        if (spot->code == code)
            vec_push(arena, &nodes, spot->node);
    return order_reached(arena, code, &nodes, is_forward);
}

/* Skips a beginning in a loop: the paths from it to an end also cover the code between pauses. */
static void add_between(struct plan *plan, const struct code *code, const struct located *begin,
                        const struct located *end)
{
    vec_each(spot, &begin->spots)
        if (spot->code == code && spot->node->loop)
            return;
    const bool *follows = reach(code, begin, true);
    const bool *leads = reach(code, end, false);
    vec_each(node, &code->nodes)
        if (follows[node->index] && leads[node->index])
            add_node(plan, node);
}

void pause_code_add_span(struct draft *draft, const struct located *begin,
                         const struct located *end)
{
    code_vec hosts = {0};
    vec_each(spot, &begin->spots) {
        if (end->spots.len)
            code_vec_add(&draft->binary->arena, &hosts, spot->code);
        else if (spot->type == SPOT_FUNCTION)
            add_function(draft->plan, spot->code);
        else
            add_node(draft->plan, spot->node);
    }
    vec_each(host, &hosts)
        add_between(draft->plan, *host, begin, end);
}

void pause_code_add_listed(struct draft *draft, const struct profile *profile)
{
    vec_each(locator, &profile->in_pause) {
        struct located found = {0};
        struct error ignored;
        if (locate(draft->binary, *locator, &(code_vec){0}, &found, &ignored) == 0)
            pause_code_add_span(draft, &found, &(struct located){0});
    }
}
