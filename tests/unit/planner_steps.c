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
    plan_function("steps", "sweep");
    assert_plan("start_of_sweep: step sweep", "inlines_return: step (none)");
}
