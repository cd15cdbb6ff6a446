/* What the planner must do differently on arm64. */
#include <stdio.h>

#include "base/text.h"
#include "binary/elf/usdt.h"
#include "binary/flow/code.h"
#include "binary/flow/enums.h"
#include "binary/flow/variables.h"
#include "unit/planner_fixture.h"

ARM64_SUITE(planner_arm64);

Test(planner_arm64, probes_pass_over_pointer_authentication_and_sit_on_the_return)
{
    plan_rules("placing", "{phase: signs}");
    assert_plan("first_emulated: begin signs", "return: end signs");
    cr_assert(site_at("first_emulated")->emulated && site_at("return")->emulated);
}

Test(planner_arm64, a_return_that_authenticates_is_probed_just_before)
{
    plan_rules("placing", "{phase: fuses}");
    assert_plan("call: begin fuses", "before_the_return: end fuses");
}

Test(planner_arm64, such_a_return_is_better_probed_on_the_branches_before_it)
{
    plan_rules("placing", "{phase: fuses_after_a_test}");
    assert_plan("another_call: begin fuses_after_a_test",
                "on_a_bit: end fuses_after_a_test if taken",
                "on_a_register: end fuses_after_a_test if taken");
}

Test(planner_arm64, nothing_is_probed_between_an_exclusive_load_and_its_store)
{
    plan_rules("placing", "{counter: swaps}, {counter: swaps_at_once}");
    assert_plan("before_the_load: count swaps");
    assert_reason("swaps_at_once", "is safe to probe");
}

Test(planner_arm64, a_constant_among_the_instructions_is_not_taken_for_one)
{
    plan_rules("placing", "{phase: has_a_literal}");
    assert_plan("real_return: begin has_a_literal", "real_return: end has_a_literal");
}

Test(planner_arm64, two_phases_share_the_probe_on_a_call)
{
    plan_rules("placing", "{phase: first}, {phase: second}");
    assert_plan("first_call: begin first", "second_call: end first", "second_call: begin second",
                "after_both: end second");
}

Test(planner_arm64, a_function_whose_address_is_made_is_probed_inside)
{
    plan_rules("placing", "{phase: passed_on}");
    assert_plan("inside: begin passed_on", "inside: end passed_on");
}

Test(planner_arm64, a_string_is_followed_from_its_page_to_its_use)
{
    plan_rules("finding", "{counter: host, find: [{string: collecting now}]},"
                          "{counter: call, find: [{string: collecting now, use: call}]}");
    assert_plan("logs_entry: count host", "given_the_string: count call");
}

Test(planner_arm64, an_import_is_called_through_its_stub_or_its_slot)
{
    plan_rules("finding", "{counter: calls, find: [{call: imported}]}");
    assert_plan("through_the_stub: count calls", "through_the_slot: count calls");
}

Test(planner_arm64, a_variable_is_the_same_however_its_address_is_split)
{
    plan_rules("finding",
               "{phase: counts_runs, inside: [{counter: runs, find: [{increment: reads_runs}]}]}");
    bool counts = false;
    vec_each(op, &site_at("after_the_count")->ops)
        counts |= op->action == GCT_COUNT;
    cr_assert(counts);
}

Test(planner_arm64, a_marker_is_a_constant_that_is_stored_at_an_objects_start)
{
    plan_rules("finding", "{counter: marking, find: [{marker: -42}]}");
    assert_plan("marked: count marking");
}

Test(planner_arm64, stores_through_another_pointer_and_in_pairs_keep_their_order)
{
    const int64_t offsets[] = {8, 64, 16, 24};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        char rule[80];
        snprintf(rule, sizeof(rule), "{gauge: g, find: [{call: sets_fields, value: store%zu}]}",
                 i + 1);
        plan_rules("finding", rule);
        const struct gct_operand *value = &site_at("sets")->ops.at->value;
        cr_assert(value->reg == 0 && value->size == 8 && value->offset == offsets[i], "%s", rule);
    }
}

Test(planner_arm64, the_next_load_is_the_fields_and_not_that_of_a_flag)
{
    plan_rules("finding", "{gauge: g, find: [{call: announces, value: next-load}]}");
    const struct gct_operand *value = &site_at("before_the_loads")->ops.at->value;
    cr_assert(value->reg == 19 && value->offset == 200);
}

static struct code *function_named(struct binary *binary, const char *name)
{
    struct error error;
    symbol_vec found = symbols_find(&binary->arena, binary_symbols(binary), name);
    cr_assert_eq(found.len, 1);
    struct code *code = code_at(binary, found.at->address, &error);
    cr_assert(code, "%s", error.what);
    return code;
}

Test(planner_arm64, a_files_own_variable_is_found_through_its_got)
{
    struct binary *binary = load_fixture("finding");
    struct variable tested = variable_tested_by(function_named(binary, "tests_through_the_got"));
    symbol_vec shared = symbols_find(&binary->arena, binary_symbols(binary), "shared");
    cr_assert(tested.loads == 1 && (uint64_t)tested.offsets[0] == shared.at->address + 8);
}

Test(planner_arm64, the_switches_of_both_compilers_give_their_names)
{
    struct binary *binary = load_fixture("finding");
    for (int i = 0; i < 2; i++) {
        struct code *code = function_named(binary, i ? "names_as_clang" : "names_as_gcc");
        string_vec names = {0};
        struct error error;
        cr_assert_eq(enums_read(&binary->arena, code, &names, &error), 0, "%s", error.what);
        cr_assert_str_eq(text_join(&binary->arena, &names, " "), "young old full");
    }
}

Test(planner_arm64, a_table_of_bytes_is_read_only_as_far_as_its_check_allows)
{
    struct binary *binary = load_fixture("finding");
    struct code *code = function_named(binary, "names_as_gcc");
    cr_assert_eq(code_node(code, label_address("jump_as_gcc"))->next.len, 3);
    cr_assert_eq(code_node(code, label_address("no_case"))->previous.len, 1);
    cr_assert_not(code->opaque);
    cr_assert(function_named(binary, "switches_unchecked")->opaque);
}

Test(planner_arm64, usdt_arguments_can_have_spaces_in_them)
{
    const char *note = "-4@w0 8@[sp, 16] 2@[x1, x2] 1@5 8@[x19] 8@[x0, #:lo12:name] 8@xzr 8@x31";
    const struct gct_operand expected[] = {
        {.reg = 0, .size = 4, .is_signed = true},
        {.reg = arch->stack_pointer, .offset = 16, .loads = 1, .size = 8},
        {0},
        {.reg = GCT_REG_NONE, .offset = 5, .size = 1},
        {.reg = 19, .loads = 1, .size = 8},
        {0},
        {.reg = GCT_REG_NONE, .size = 8},
        {0},
        {0}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct gct_operand got = {0};
        cr_assert_eq(usdt_argument(note, i, &got), expected[i].size != 0, "argument %zu", i);
        if (expected[i].size)
            cr_assert_arr_eq(&got, &expected[i], sizeof(got), "argument %zu", i);
    }
}
