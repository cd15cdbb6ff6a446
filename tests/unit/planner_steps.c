/* Marks that cut a function into steps. */
#include "unit/planner_fixture.h"

PLANNER_SUITE(planner_steps);

Test(planner_steps, a_called_step_runs_from_its_call_to_the_next_other_work)
{
    plan_rules("steps", "{phase: f, find: [{function: calls_steps}],"
                        " inside: [{step: roots}, {step: finish}]}");
    assert_plan("calls_entry: begin f", "call_of_roots: step roots", "other_work: step (none)",
                "call_of_finish: step finish", "calls_return: end f");
}

Test(planner_steps, an_inlined_step_is_marked_before_its_loop_and_never_inside)
{
    plan_rules("steps", "{phase: f, find: [{function: inlines_steps}],"
                        " inside: [{step: mark}, {step: sweep}]}");
    assert_plan("inlines_entry: begin f", "test_of_mark: step mark", "start_of_sweep: step sweep",
                "inlines_return: end f");
}

Test(planner_steps, a_loop_that_no_step_owns_gets_a_row_of_its_own)
{
    plan_rules("steps", "{phase: f, find: [{function: inlines_steps}], inside: [{step: mark}]}");
    assert_plan("inlines_entry: begin f", "test_of_mark: step mark",
                "start_of_sweep: step loop in sweep", "inlines_return: end f");
}

Test(planner_steps, loops_with_no_instruction_between_them_share_a_row)
{
    plan_rules("steps", "{phase: f, find: [{function: has_adjacent_loops}],"
                        " inside: [{step: scan}, {step: free}]}");
    assert_plan("adjacent_entry: begin f", "adjacent_entry: step scan+free",
                "adjacent_return: end f");
}

Test(planner_steps, a_loop_right_after_a_call_is_marked_at_the_return_of_the_callee)
{
    plan_rules("steps",
               "{phase: f, find: [{function: falls_into_a_loop}], inside: [{step: roots}]}");
    assert_plan("roots_return: step loop in falls_into_a_loop if it returns there",
                "falls_entry: begin f", "call_before_the_loop: step roots", "falls_return: end f");
    cr_assert_eq((uint64_t)site_at("roots_return")->ops.at->right.offset,
                 label_address("loop_after_the_call"));
}

Test(planner_steps, a_step_that_the_function_lacks_is_missing)
{
    plan_rules("steps", "{phase: f, find: [{function: inlines_steps}], inside: [{step: roots}]}");
    assert_plan("inlines_entry: begin f", "inlines_return: end f");
    assert_reason("f/roots", "neither calls nor inlines it");
}

Test(planner_steps, an_inlined_function_that_the_user_names_ends_before_its_host_returns)
{
    plan_functions("steps", "sweep");
    assert_plan("start_of_sweep: step sweep", "inlines_return: step (none)");
}

Test(planner_steps, a_mark_in_a_callee_moves_back_to_its_last_branch)
{
    plan_rules("steps", "{phase: f, find: [{function: falls_after_a_branch}],"
                        " inside: [{step: returns_early}]}");
    assert_plan("early_exit: step loop in falls_after_a_branch if not taken if it returns there",
                "branch_entry: begin f", "call_of_returns_early: step returns_early",
                "branch_return: end f");
}

Test(planner_steps, an_indirect_call_is_marked_at_its_branch_and_one_that_never_returns_is_not)
{
    plan_rules("steps", "{phase: f, find: [{function: calls_dearly}], inside: [{step: finish}]}");
    assert_plan("dearly_entry: begin f", "dearly_finish: step finish",
                "before_the_pointer: step (none) if not taken", "dearly_return: end f");
}

Test(planner_steps, a_mark_moves_back_past_a_join_onto_each_way_there)
{
    plan_rules("steps",
               "{phase: f, find: [{function: joins_before_a_loop}], inside: [{step: clear}]}");
    assert_plan("joins_entry: begin f", "one_way: step clear if not taken", "joins_return: end f",
                "other_way: step clear");
}

Test(planner_steps, one_mark_on_a_branch_serves_both_ways_into_a_step)
{
    plan_rules("steps", "{phase: f, find: [{function: has_two_parts}], inside: [{step: parts}]}");
    assert_plan("parts_entry: begin f", "picks_a_part: step parts", "parts_return: end f");
}

Test(planner_steps, two_named_steps_pay_for_a_single_stepped_mark_and_prefer_a_nop)
{
    plan_rules("steps", "{phase: f, find: [{function: has_three_loops}],"
                        " inside: [{step: first}, {step: second}, {step: third}]}");
    assert_plan("three_entry: begin f", "three_entry: step first", "long_nop: step second",
                "before_the_third: step third", "three_return: end f");
}

Test(planner_steps, loops_that_no_step_owns_become_self_time_rather_than_be_single_stepped)
{
    plan_rules("steps", "{phase: f, find: [{function: has_three_loops}], inside: [{step: first}]}");
    assert_plan("three_entry: begin f", "three_entry: step first", "long_nop: step (none)",
                "three_return: end f");
}

Test(planner_steps, a_brief_loop_gets_no_mark)
{
    plan_rules("steps", "{phase: f, find: [{function: has_three_loops}], brief: [second, third],"
                        " inside: [{step: first}]}");
    assert_plan("three_entry: begin f", "three_entry: step first", "three_return: end f");
}

Test(planner_steps, a_brief_loop_joins_the_step_after_it_if_that_has_no_cheap_mark)
{
    plan_rules("steps", "{phase: f, find: [{function: has_three_loops}], brief: [first, third],"
                        " inside: [{step: second}]}");
    assert_plan("three_entry: begin f", "three_entry: step second", "three_return: end f");
}

Test(planner_steps, without_dwarf_no_loop_is_taken_as_brief)
{
    plan_rules("steps", "{phase: f, find: [{function: falls_into_a_loop}],"
                        " brief: [falls_into_a_loop], inside: [{step: roots}]}");
    cr_assert_eq(site_at("roots_return")->ops.at->action, GCT_STEP);
}
