/* Code that has no name, and is found by what it does. */
#include "unit/planner_fixture.h"

PLANNER_SUITE(planner_fields);

#define COLLECTS(steps) "{phase: f, find: [{function: collects}], inside: [" steps "]}"

Test(planner_fields, loops_that_call_one_field_are_told_apart_by_their_order)
{
    plan_rules("fields", COLLECTS("{step: second, find: [{field: 0xb8, nth: 2}]}"));
    assert_plan("collects_entry: begin f", "moves: step second if not taken",
                "clears: step (none) if not taken", "revives: step (none) if not taken",
                "collects_return: end f");
}

Test(planner_fields, a_loop_that_calls_nothing_is_found_by_the_one_after_it)
{
    plan_rules("fields", COLLECTS("{step: copy, find: [{field: 0xb8, nth: 1, use: loop_before}]}"));
    assert_plan("collects_entry: begin f", "copies: step copy if not taken",
                "subtracts: step (none) if not taken", "moves: step (none) if not taken",
                "clears: step (none) if not taken", "revives: step (none) if not taken",
                "collects_return: end f");
}

Test(planner_fields, a_loop_can_be_the_one_after_that_of_another_field)
{
    plan_rules("fields", COLLECTS("{step: revive, find: [{field: 0xb8, after: 0xc0}]}"));
    assert_plan("collects_entry: begin f", "revives: step revive if not taken",
                "collects_return: end f");
}

Test(planner_fields, a_field_that_is_read_but_not_called_is_no_match)
{
    plan_rules("fields", "{phase: f, find: [{function: only_loads}],"
                         " inside: [{step: clear, find: [{field: 0xc0}]}]}");
    assert_plan("loads_entry: begin f", "loads_return: end f");
    assert_reason("f/clear", "no debug info");
}

Test(planner_fields, a_string_in_a_struct_leads_to_the_next_call)
{
    plan_rules("fields", "{counter: logs, find: [{string: collecting, use: next_call}]}");
    assert_plan("logging_call: count logs");
}
