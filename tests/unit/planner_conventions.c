/* Which register an operand stands for, in code of each calling convention. */
#include "unit/planner_fixture.h"

static struct arena arena;

static void release(void)
{
    fixture_release();
    arena_release(&arena);
}

TestSuite(planner_conventions, .fini = release);

static struct gct_operand planned(const char *function, const char *label, const char *operand,
                                  const char *moment)
{
    plan_rules("moving_stacks",
               arena_printf(&arena, "{counter: c, find: [{function: %s, at: %s, value: %s}]}",
                            function, moment, operand));
    return site_at(label)->ops.at->value;
}

/* The fixture's section lists the registers by name, in the order of the operands here. */
static void assert_registers(const char *section, size_t count, const char *function,
                             const char *entry, const char *exit)
{
    static const char *const operands[] = {"arg1", "arg2", "arg3", "arg4",
                                           "arg5", "arg6", "ret",  "task"};
    struct bytes listed =
        elf_file_section_bytes(load_fixture("moving_stacks")->file, section, NULL);
    string_vec names = {0};
    for (const char *name; (name = bytes_take_string(&listed));)
        vec_push(&arena, &names, arena_strdup(&arena, name));
    cr_assert_eq(names.len, count);

    for (size_t i = 0; i < names.len; i++) {
        const char *label = i < ARCH_ARGUMENTS ? entry : exit;
        const char *moment = i < ARCH_ARGUMENTS ? "entry" : "exit";
        struct gct_operand by_role = planned(function, label, operands[i], moment);
        struct gct_operand by_name = planned(function, label, names.at[i], moment);
        cr_assert_arr_eq(&by_role, &by_name, sizeof(by_name), "%s is not %s", operands[i],
                         names.at[i]);
    }
}

Test(planner_conventions, operands_of_go_code_are_the_registers_of_its_convention)
{
    assert_registers(".go_registers", ARCH_ARGUMENTS + 2, "grows", "after_the_stack_check",
                     "go_return");
}

Test(planner_conventions, operands_of_c_code_in_the_same_file_are_those_of_the_platform)
{
    assert_registers(".c_registers", ARCH_ARGUMENTS + 1, "in_c", "c_entry", "c_return");
}

Test(planner_conventions, c_code_has_no_task)
{
    plan_rules("moving_stacks", "{phase: f, find: [{function: in_c, key: task}]}");
    assert_plan(NULL);
    assert_reason("f", "keeps no task in a register");
}
