/* Probes that leave a function for its callers, to avoid a single-stepped instruction. */
#include "unit/planner_fixture.h"

PLANNER_SUITE(planner_callers);

Test(planner_callers, an_end_may_lie_past_a_join_in_a_function_that_is_timed_too)
{
    plan_functions("callers", "plain_callee", "plain");
    assert_plan("plain_entry: begin plain", "plain_call: begin plain_callee",
                "plain_joined: end plain_callee", "plain_return: end plain");
    cr_assert(site_at("plain_joined")->ops.at->flags & GCT_QUIET);
}

Test(planner_callers, an_enclosing_phase_counts_as_timed_unless_it_has_a_condition)
{
    plan_rules("callers", "{phase: plain, inside: [{phase: plain_callee}]}");
    cr_assert_eq(site_at("plain_joined")->ops.at->action, GCT_END);

    plan_rules("callers", "{phase: plain, find: [{function: plain, when: arg1 == 1}],"
                          " inside: [{phase: plain_callee}]}");
    cr_assert_eq(site_at("plain_callee_return")->ops.at->action, GCT_END);
}

Test(planner_callers, an_end_stays_inside_if_the_other_path_may_be_hot)
{
    plan_functions("callers", "plain_callee");
    assert_plan("plain_callee_entry: begin plain_callee", "plain_callee_return: end plain_callee");
}

Test(planner_callers, an_end_stays_inside_if_a_catch_can_reach_the_join)
{
    plan_functions("callers", "catches_callee", "catches");
    assert_plan("catches_callee_entry: begin catches_callee",
                "catches_callee_return: end catches_callee", "catches_entry: begin catches",
                "catches_return: end catches");
}

Test(planner_callers, an_end_stays_inside_if_a_longjmp_can_reach_the_join)
{
    plan_functions("callers", "jumps_back_callee", "jumps_back");
    assert_plan("jumps_back_callee_entry: begin jumps_back_callee",
                "jumps_back_callee_return: end jumps_back_callee",
                "jumps_back_entry: begin jumps_back", "jumps_back_return: end jumps_back");
}

Test(planner_callers, an_end_does_not_join_a_loop)
{
    plan_functions("callers", "before_a_loop", "joins_a_loop");
    assert_plan("before_a_loop_entry: begin before_a_loop",
                "before_a_loop_return: end before_a_loop", "loop_host_entry: begin joins_a_loop",
                "loop_host_return: end joins_a_loop");
}

Test(planner_callers, the_last_phase_shares_the_return_of_its_parent)
{
    plan_functions("callers", "ends_with_last", "last");
    assert_plan("outer_entry: begin ends_with_last", "call_of_last: begin last",
                "return_seen_from_last: end last", "outer_return: end ends_with_last");
}

Test(planner_callers, an_end_does_not_pass_an_epilogue_if_the_size_of_the_frame_varies)
{
    plan_functions("callers", "allocates", "after_alloca");
    assert_plan("after_alloca_entry: begin after_alloca", "after_alloca_return: end after_alloca",
                "allocates_entry: begin allocates", "allocates_return: end allocates");
}

Test(planner_callers, an_exported_function_ends_in_its_callers_only_if_it_is_internal)
{
    plan_rules("callers", "{phase: f, find: [{function: exported}]}");
    assert_plan("exported_entry: begin f", "exported_return: end f");

    plan_rules("callers", "{phase: f, find: [{function: exported, internal: true}]}");
    assert_plan("exported_entry: begin f", "after_exported: end f");
}

Test(planner_callers, an_internal_function_whose_address_is_taken_still_ends_inside)
{
    plan_rules("callers", "{phase: f, find: [{function: exported_and_stored, internal: true}]},"
                          "{phase: g, find: [{function: exported_and_loaded, internal: true}]}");
    assert_plan("exported_and_stored_entry: begin f", "exported_and_stored_return: end f",
                "exported_and_loaded_entry: begin g", "exported_and_loaded_return: end g");
}

Test(planner_callers, padding_before_a_function_is_not_an_unknown_caller)
{
    plan_rules("callers", "{phase: after_padding}");
    assert_plan("call_after_padding: begin after_padding", "call_of_leaf: end after_padding");
}

Test(planner_callers, a_caller_that_nothing_calls_needs_no_end)
{
    plan_rules("callers", "{phase: f, find: [{function: also_in_dead_code}]}");
    cr_assert_eq(site_at("living_call")->ops.at->action, GCT_BEGIN);
    cr_assert_eq(site_at("after_the_living_call")->ops.at->action, GCT_END);
}

Test(planner_callers, an_entry_without_an_emulated_instruction_moves_to_the_calls)
{
    plan_rules("callers", "{counter: leaf}");
    assert_plan("call_of_leaf: count leaf");
}

Test(planner_callers, a_call_with_nothing_cheap_after_it_ends_in_its_callee)
{
    plan_rules("callers", "{phase: f, find: [{call: decides}]}");
    assert_plan("last_branch: end f if not taken if it returns there", "call_of_decides: begin f");
    const struct gct_op *end = site_at("last_branch")->ops.at;
    cr_assert_eq(end->left.offset, 8, "the return address is above one pushed register");
    cr_assert_eq((uint64_t)end->right.offset, label_address("after_decides"));
}
