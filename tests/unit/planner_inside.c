/* Probes inside a function: at its entry, and at its exits. */
#include "unit/planner_fixture.h"

PLANNER_SUITE(planner_slides);

Test(planner_slides, an_entry_slides_to_the_first_emulated_instruction_and_keeps_its_frame)
{
    plan_rules("slides", "{phase: slides}");
    assert_plan("first_emulated: begin slides", "return: end slides");
    cr_assert(site_at("first_emulated")->emulated);
    cr_assert_not(site_at("return")->emulated);
}

Test(planner_slides, an_entry_does_not_slide_past_a_write_to_what_it_reads)
{
    plan_rules("slides", "{counter: first, find: [{function: overwrites_argument, value: arg1}]},"
                         "{counter: second, find: [{function: overwrites_argument, value: arg2}]}");
    assert_plan("before_the_write: count first", "after_the_write: count second");
}

Test(planner_slides, an_entry_does_not_slide_into_a_loop)
{
    plan_rules("slides", "{counter: enters_a_loop}");
    assert_plan("before_the_loop: count enters_a_loop");
}

Test(planner_slides, an_entry_does_not_slide_past_an_instruction_that_can_take_long)
{
    plan_rules("slides", "{counter: fills_memory}");
    assert_plan("before_the_slow_instruction: count fills_memory");
}

Test(planner_slides, an_unsafe_instruction_is_passed_over)
{
    plan_rules("slides", "{counter: starts_unsafely}");
    assert_plan("first_safe: count starts_unsafely");
}

Test(planner_slides, a_function_without_a_safe_start_is_missing)
{
    plan_rules("slides", "{counter: has_no_safe_start}");
    assert_plan(NULL);
    assert_reason("has_no_safe_start", "is safe to probe");
}

Test(planner_slides, without_an_emulated_instruction_the_return_is_preferred)
{
    plan_rules("slides", "{counter: is_a_leaf}");
    assert_plan("leaf_return: count is_a_leaf");
}

Test(planner_slides, a_function_that_starts_in_a_loop_is_probed_at_its_calls)
{
    plan_rules("slides", "{counter: starts_in_a_loop}");
    assert_plan("call_of_the_loop: count starts_in_a_loop");
}

PLANNER_SUITE(planner_hoists);

Test(planner_hoists, an_exit_moves_back_to_each_branch_that_leads_to_it)
{
    plan_rules("hoists", "{phase: f, find: [{function: returns_early}]}");
    assert_plan("early_entry: begin f", "early_test: end f if taken",
                "late_test: end f if not taken");
}

Test(planner_hoists, an_exit_does_not_move_back_over_a_call)
{
    plan_rules("hoists", "{phase: f, find: [{function: returns_after_a_call}]}");
    assert_plan("call_entry: begin f", "return_after_the_call: end f");
}

Test(planner_hoists, an_exit_does_not_move_back_into_a_loop)
{
    plan_rules("hoists", "{phase: f, find: [{function: returns_after_a_loop}]}");
    assert_plan("loop_entry: begin f", "return_after_the_loop: end f");
}

Test(planner_hoists, an_exit_above_the_epilogue_finds_its_frame_by_the_frame_pointer)
{
    plan_rules("hoists", "{phase: f, find: [{function: keeps_a_frame_pointer}]}");
    assert_plan("pointer_entry: begin f", "jump_to_the_epilogue: end f");
}

Test(planner_hoists, an_exit_that_reads_the_result_stays_after_the_result_is_set)
{
    plan_rules("hoists",
               "{counter: calls, find: [{function: sets_its_result_last, at: exit}]},"
               "{counter: sum, find: [{function: sets_its_result_last, at: exit, value: ret}]}");
    assert_plan("before_the_result: count calls", "after_the_result: count sum");
}

Test(planner_hoists, an_exit_moves_back_into_the_cases_of_a_switch)
{
    plan_rules("hoists", "{phase: f, find: [{function: switches}]}");
    assert_plan("switch_entry: begin f", "end_of_case_0: end f", "end_of_case_1: end f");
}

Test(planner_hoists, an_exit_stays_on_the_return_where_a_jump_can_lead_anywhere)
{
    plan_rules("hoists", "{phase: f, find: [{function: jumps_anywhere}]}");
    assert_plan("anywhere_entry: begin f", "return_from_anywhere: end f");
}

Test(planner_hoists, a_function_without_an_exit_is_missing)
{
    plan_rules("hoists", "{phase: never_returns}");
    assert_plan(NULL);
    assert_reason("never_returns", "it never returns");
}

PLANNER_SUITE(planner_tail_calls);

Test(planner_tail_calls, a_span_ends_where_its_tail_callee_returns)
{
    plan_rules("tail_calls", "{phase: f, find: [{function: jumps_within_the_file}]}");
    assert_plan("within_entry: begin f", "callee_return: end f");
    /* The callee can have other callers, for which an end without a beginning is no loss. */
    cr_assert(site_at("callee_return")->ops.at->flags & GCT_QUIET);
}

Test(planner_tail_calls, after_a_jump_to_another_file_a_span_ends_where_its_caller_carries_on)
{
    plan_rules("tail_calls", "{phase: f, find: [{function: jumps_out_with_a_caller}]}");
    assert_plan("with_a_caller_entry: begin f", "caller_carries_on: end f");
}

Test(planner_tail_calls, without_a_caller_it_ends_at_the_jump_and_says_so)
{
    plan_rules("tail_calls", "{phase: f, find: [{function: may_jump_out}]}");
    assert_plan("may_entry: begin f", "jump_out: end f if taken", "own_return: end f");
    assert_reason("f", "a tail call to elsewhere, whose time is not included");
    cr_assert_not(site_at("own_return")->ops.at->flags & GCT_QUIET);
}

Test(planner_tail_calls, a_jump_to_a_function_that_does_no_work_is_itself_the_exit)
{
    plan_rules("tail_calls", "{phase: f, find: [{function: jumps_to_nothing}]}");
    assert_plan("nothing_entry: begin f", "jump_to_nothing: end f");
}

PLANNER_SUITE(planner_cold_parts);

Test(planner_cold_parts, a_return_in_a_cold_part_ends_the_span)
{
    plan_rules("cold_parts", "{phase: f, find: [{function: returns_from_cold}]}");
    assert_plan("hot_entry: begin f", "hot_return: end f", "cold_return: end f");
}

Test(planner_cold_parts, a_jump_to_a_cold_part_is_no_tail_call)
{
    plan_rules("cold_parts", "{phase: f, find: [{function: rejoins}]}");
    assert_plan("rejoins_entry: begin f", "branch_to_cold: end f if not taken", "jump_back: end f");
}

Test(planner_cold_parts, a_string_in_a_cold_part_leads_to_the_function_that_jumps_there)
{
    plan_rules("cold_parts", "{counter: f, find: [{string: out of memory}]}");
    assert_plan("hot_entry: count f");
}

Test(planner_cold_parts, a_call_in_a_cold_part_belongs_to_the_function_that_it_rejoins)
{
    plan_rules("cold_parts", "{counter: host, find: [{call: rare, use: function}]},"
                             "{counter: call, find: [{call: rare, in: rejoins}]}");
    assert_plan("rejoins_entry: count host", "cold_call: count call");
}

PLANNER_SUITE(planner_moving_stacks);

Test(planner_moving_stacks, a_span_begins_after_the_stack_check_and_has_no_frame)
{
    plan_rules("moving_stacks", "{phase: grows}");
    assert_plan("after_the_stack_check: begin grows", "go_return: end grows");
    cr_assert_eq(site_at("after_the_stack_check")->ops.at->frame_reg, GCT_REG_NONE);
    cr_assert_eq(site_at("go_return")->ops.at->frame_reg, GCT_REG_NONE);
}

Test(planner_moving_stacks, a_function_that_the_user_names_can_end_on_another_thread)
{
    plan_functions("moving_stacks", "grows");
    assert_plan("after_the_stack_check: begin grows", "go_return: end grows");
    cr_assert(site_at("after_the_stack_check")->ops.at->key.size);
    cr_assert(site_at("go_return")->ops.at->key.size);
}

Test(planner_moving_stacks, a_c_function_in_the_same_file_keeps_its_frame_and_its_thread)
{
    plan_functions("moving_stacks", "in_c");
    assert_plan("c_entry: begin in_c", "c_return: end in_c");
    cr_assert_neq(site_at("c_entry")->ops.at->frame_reg, GCT_REG_NONE);
    cr_assert_not(site_at("c_entry")->ops.at->key.size);
}

Test(planner_moving_stacks, a_call_that_reports_a_fatal_error_makes_no_loop)
{
    plan_rules("moving_stacks", "{phase: checks}");
    assert_plan("checks_entry: begin checks", "last_check: end checks if not taken");
}
