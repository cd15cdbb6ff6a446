/* The span engine's shortcuts, against its general way, on random programs. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "unit/span_host.h"

#define RULES 6
#define HITS 3000
#define PROGRAMS 200
#define INNER_GATE 1

struct program {
    unsigned seed;
    struct gct_op rules[RULES + 1];
    size_t shortcuts_taken[GCT_BEGIN_SHORTCUT + 1];
};

static unsigned below(struct program *program, unsigned limit)
{
    return (unsigned)rand_r(&program->seed) % limit;
}

/* As the planner does, it holds a profile's rules and leaves the user's functions plain. */
static struct gct_op random_rule(struct program *program, uint16_t number)
{
    struct gct_op rule = {.rule = number, .label = number, .gate = INNER_GATE, .frame_reg = SP};
    if (below(program, 2))
        return rule;
    rule.flags = GCT_HOLD;
    static const uint16_t flags[] = {GCT_TENTATIVE, GCT_COLLECTS, GCT_OUTERMOST};
    for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++)
        rule.flags |= below(program, 5) ? 0 : flags[i];
    rule.role = (uint8_t)below(program, GCT_ROLES);
    rule.gate = (uint8_t)below(program, 2);
    rule.within = (uint16_t)(below(program, 3) ? 0 : below(program, number));
    rule.other_label = below(program, 2) * 100;
    rule.frame_reg = below(program, 6) ? SP : GCT_REG_NONE;
    return rule;
}

static void toggle_inner_gate(void)
{
    state.admitted = state.armed ^= 1U << INNER_GATE;
    state.broken = 1U << INNER_GATE;
    gct_lose_gates(&state, 1U << INNER_GATE);
}

/* Mostly calls and returns in good order, and now and then anything. */
static struct gct_op random_op(struct program *program, uint64_t *stack_pointer)
{
    const struct gct_span *innermost = gct_innermost(&state);
    struct gct_op op = program->rules[1 + below(program, RULES)];
    unsigned choice = below(program, 100);
    *stack_pointer = sizeof(*stack) * (STACK_WORDS - 1 - state.depth);
    if (!below(program, 30))
        *stack_pointer = sizeof(*stack) * (1 + below(program, STACK_WORDS - 1));
    if (choice < 45) {
        op.action = GCT_BEGIN;
        stack[*stack_pointer / sizeof(*stack) - 1] = below(program, 3);
    } else if (choice < 90) {
        if (state.depth && below(program, 20)) {
            op = program->rules[innermost->rule];
            *stack_pointer = innermost->frame ?: *stack_pointer;
        }
        op = (struct gct_op){.action = GCT_END,
                             .rule = op.rule,
                             .within = op.within,
                             .gate = op.gate,
                             .frame_reg = op.frame_reg};
    } else if (op.flags & GCT_HOLD) {
        static const uint8_t others[] = {GCT_CONFIRM, GCT_NOTE_KIND, GCT_PAUSE_BEGIN,
                                         GCT_PAUSE_END};
        op = (struct gct_op){.action = others[below(program, sizeof(others))],
                             .within = op.rule,
                             .label = 200 + below(program, 2)};
    } else {
        state.hot_ns += (uint64_t)below(program, 2) * 500;
        if (!gct_has(state.armed, INNER_GATE) || !below(program, 8))
            toggle_inner_gate();
        op = (struct gct_op){.action = GCT_NEXT_KIND};
    }
    op.shortcut = (uint8_t)gct_shortcut_for(&op, SP);
    return op;
}

static struct program run_program(unsigned seed, bool with_shortcuts)
{
    struct program program = {.seed = seed};
    reset_host();
    for (uint16_t number = 1; number <= RULES; number++)
        program.rules[number] = random_rule(&program, number);
    for (size_t hit = 0; hit < HITS; hit++) {
        uint64_t stack_pointer;
        struct gct_op op = random_op(&program, &stack_pointer);
        state.regs[SP] = state.stack_pointer = stack_pointer;
        state.now += 1000 + below(&program, 200);
        state.probe_ns += below(&program, 50);
        if (with_shortcuts && (gct_end_shortcut(&state, &op) || gct_begin_shortcut(&state, &op)))
            program.shortcuts_taken[op.shortcut]++;
        else
            gct_run(&state, &op);
    }
    return program;
}

Test(shortcuts, fill_the_same_cells_and_lose_the_same_spans)
{
    static struct gct_cell expected[MOST_CELLS];
    size_t ends = 0, beginnings = 0;
    for (unsigned seed = 1; seed <= PROGRAMS; seed++) {
        uint64_t expected_lost[GCT_LOSSES];
        run_program(seed, false);
        memcpy(expected, cells, sizeof(cells));
        memcpy(expected_lost, lost, sizeof(lost));

        struct program program = run_program(seed, true);
        for (size_t i = 0; i < MOST_CELLS; i++)
            if (memcmp(&expected[i], &cells[i], offsetof(struct gct_cell, name)) != 0)
                cr_assert_fail("program %u differs in cell %zu", seed, i);
        cr_assert_arr_eq(lost, expected_lost, sizeof(lost), "program %u", seed);
        ends += program.shortcuts_taken[GCT_END_SHORTCUT];
        beginnings += program.shortcuts_taken[GCT_BEGIN_SHORTCUT];
    }
    cr_assert(ends > PROGRAMS * HITS / 20 && beginnings > PROGRAMS * HITS / 20, "%zu and %zu", ends,
              beginnings);
}
