/* Probes on calls: around a function whose callers are all known, and on those that a rule picks.
 */
#include "arch/arch.h"
#include "unit/planner_fixture.h"

PLANNER_SUITE(planner_call_sites);

/* Where the span that begins at the label takes its function to return to; 0 if that is not known.
 */
static uint64_t return_address_at(const char *label)
{
    const struct site *site = site_at(label);
    int32_t distance = site->ops.at[site->ops.len - 1].return_distance;
    return distance ? site->address + (uint64_t)distance : 0;
}

Test(planner_call_sites, one_probe_ends_a_phase_and_begins_the_next)
{
    plan_rules("call_sites", "{phase: sweep}, {phase: mark}");
    assert_plan("call_of_mark: begin mark", "call_of_sweep: end mark", "call_of_sweep: begin sweep",
                "after_sweep: end sweep");
    cr_assert_eq(return_address_at("call_of_sweep"), label_address("after_sweep"));
}

Test(planner_call_sites, a_function_whose_address_is_in_data_is_probed_from_inside)
{
    plan_rules("call_sites", "{phase: f, find: [{function: in_a_table}]}");
    assert_plan("in_a_table_entry: begin f", "in_a_table_return: end f");
    cr_assert_eq(return_address_at("in_a_table_entry"), 0);
}

Test(planner_call_sites, a_span_does_not_end_where_another_path_joins)
{
    plan_rules("call_sites", "{phase: f, find: [{function: sometimes}]}");
    assert_plan("sometimes_entry: begin f", "sometimes_return: end f");
    cr_assert_eq(return_address_at("sometimes_entry"), label_address("paths_join"));
}

Test(planner_call_sites, if_the_caller_just_returns_the_span_ends_in_its_caller)
{
    plan_rules("call_sites", "{phase: last}");
    assert_plan("after_the_outer_call: end last", "call_of_last: begin last");
}

Test(planner_call_sites, nth_counts_calls_in_the_order_that_they_run)
{
    plan_rules("call_sites", "{counter: first, find: [{call: log, nth: 1}]},"
                             "{counter: second, find: [{call: log, nth: 2}]}");
    assert_plan("runs_second: count second", "runs_first: count first");
}

Test(planner_call_sites, a_call_is_picked_by_a_constant_or_a_string_that_it_is_given)
{
    plan_rules("call_sites", "{counter: two, find: [{call: log, with: {arg2: 2}}]},"
                             "{counter: three, find: [{call: log, with: {arg2: 3}}]},"
                             "{counter: marking, find: [{string: marking, use: call}]}");
    assert_plan("runs_second: count two", "runs_first: count marking");
    assert_reason("three", "no call of log with 3");
}

Test(planner_call_sites, a_guard_reads_an_argument_from_where_it_will_be_copied)
{
    plan_rules("call_sites", "{counter: f, find: [{call: report, at: guard, value: arg1}]}");
    assert_plan("guard: count f");
    cr_assert_eq(site_at("guard")->ops.at->value.reg, arch->c_convention.arguments[2]);
}

Test(planner_call_sites, a_guard_reads_a_local_that_is_passed_after_another_call)
{
    plan_rules("call_sites", "{counter: c, find: [{call: report_more, at: guard, value: arg1}]}");
    const struct gct_operand *value = &site_at("guard_of_both")->ops.at->value;
    cr_assert(value->reg == arch->stack_pointer && value->offset == 8 && value->loads == 1);
}
