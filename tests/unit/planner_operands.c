/* What a probe reads once it has moved. */
#include "profile/operand.h"
#include "unit/planner_fixture.h"

PLANNER_SUITE(planner_operands);

#define RESULT_OF(name) "{counter: c, find: [{function: " name ", at: exit, value: ret}]}"
#define RESULT_IN(name) "{counter: c, find: [{call: work, in: " name ", at: exit, value: ret}]}"

static void assert_reads(const char *label, const char *text)
{
    struct operand_spec expected;
    cr_assert(operand_parse(text, &expected));
    const struct gct_operand *value = &site_at(label)->ops.at->value;
    cr_assert_arr_eq(value, &expected.operand, sizeof(*value), "%s does not read %s", label, text);
}

Test(planner_operands, an_exit_reads_the_result_from_where_it_will_be_loaded)
{
    plan_rules("operands", RESULT_OF("beside"));
    assert_plan("beside_jump: count c");
    assert_reads("beside_jump", "[rsp+8]");
}

Test(planner_operands, an_exit_does_not_move_back_over_a_store_that_may_change_the_result)
{
    plan_rules("operands", RESULT_OF("over") "," RESULT_OF("anywhere"));
    assert_plan("over_return: count c", "anywhere_return: count c");
}

Test(planner_operands, a_store_through_an_argument_cannot_change_a_local_variable)
{
    plan_rules("operands", RESULT_OF("argument"));
    assert_plan("argument_jump: count c");
}

Test(planner_operands, a_probe_follows_a_result_into_memory)
{
    plan_rules("operands", RESULT_IN("kept"));
    assert_plan("kept_next_call: count c");
    assert_reads("kept_next_call", "[rbx+64]");
}

Test(planner_operands, a_probe_does_not_follow_a_result_that_is_then_overwritten)
{
    plan_rules("operands", RESULT_IN("lost"));
    assert_plan("lost_result: count c");
    assert_reads("lost_result", "rax");
}

Test(planner_operands, a_probe_follows_an_argument_into_another_register)
{
    plan_rules("operands", "{counter: c, find: [{function: moves_argument, value: arg1}]}");
    assert_plan("after_the_move: count c");
    assert_reads("after_the_move", "rbx");
}

Test(planner_operands, a_guard_does_not_read_memory_that_may_be_written_before_the_call)
{
    plan_rules("operands", "{counter: c, find: [{call: report, at: guard, value: arg1}]}");
    assert_plan(NULL);
    assert_reason("c", "computed after its guard");
}

Test(planner_operands, an_increment_slides_to_an_emulated_instruction)
{
    plan_rules("operands",
               "{phase: counts_runs, inside: [{counter: c, find: [{increment: reads_runs}]}]}");
    assert_plan("counts_entry: begin counts_runs", "after_the_increment: count c",
                "counts_return: end counts_runs");
}
