/* From a frame to its caller's, by the call frame information of a fixture in assembly. */
#include "unit/planner_fixture.h"
#include "unwind/confined/rule_read.h"

#define STACK_TOP 0x7000
#define STACK_WORDS 16

PLANNER_SUITE(frame_rules);

static struct frame_rule rule_at(const char *label)
{
    struct binary *binary = load_fixture("frames");
    return rule_read(binary_frames(binary)->cfi, label_address(label));
}

/* Applies the rule to a stack whose words all differ. */
static struct frame_state caller_by(struct frame_rule rule, uint8_t reg, uint64_t value)
{
    uint64_t words[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = 100 + i;
    struct captured thread = {.stack = (const uint8_t *)words, .stack_size = sizeof(words)};
    struct frame_state frame = {0};
    thread.regs[arch->stack_pointer] = frame.regs[arch->stack_pointer] = STACK_TOP;
    thread.regs[reg] = frame.regs[reg] = value;
    cr_assert_eq(rule.kind, FRAME_CALLED);
    cr_assert(rule_apply(&rule, &thread, &frame));
    return frame;
}

Test(frame_rules, a_frame_pointer_leads_to_the_same_caller_as_the_call_frame_information)
{
    struct frame_state described =
        caller_by(rule_at("in_the_body"), arch->frame_pointer, STACK_TOP + 32);
    struct frame_state assumed =
        caller_by(rule_of_frame_pointer(), arch->frame_pointer, STACK_TOP + 32);
    cr_assert_arr_eq(&assumed, &described, sizeof(described));
}

Test(frame_rules, a_return_address_can_still_be_in_its_register)
{
    cr_assert_eq(caller_by(rule_at("in_the_leaf"), arch->c_convention.arguments[0], 4242).pc, 4242);
}

Test(frame_rules, an_undefined_return_address_ends_the_stack)
{
    cr_assert_eq(rule_at("in_the_outermost").kind, FRAME_OUTERMOST);
}
