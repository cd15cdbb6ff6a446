#include "unwind/rule.h"

#include <string.h>

#include "arch/arch.h"

struct frame_rule rule_of_frame_pointer(void)
{
    uint8_t pointer = arch->frame_pointer;
    return (struct frame_rule){
        .kind = FRAME_CALLED,
        .frame = {.base = pointer, .offset = arch->from_frame_pointer.frame},
        .return_address = {.base = pointer,
                           .offset = arch->from_frame_pointer.return_address,
                           .load = true},
        .saved_count = 1,
        .saved = {{.base = pointer,
                   .offset = arch->from_frame_pointer.outer_pointer,
                   .load = true,
                   .of = pointer}},
    };
}

static bool evaluate(const struct place *place, const struct captured *thread,
                     const struct frame_state *callee, uint64_t frame, uint64_t *value)
{
    if (place->base >= BASE_UNKNOWN)
        return false;
    uint64_t sum =
        (place->base == BASE_FRAME ? frame : callee->regs[place->base]) + (uint64_t)place->offset;
    uint64_t offset = sum - thread->regs[arch->stack_pointer];
    if (!place->load)
        *value = sum;
    else if (offset < thread->stack_size && thread->stack_size - offset >= sizeof(*value))
        memcpy(value, thread->stack + offset, sizeof(*value));
    else
        return false;
    return true;
}

bool rule_apply(const struct frame_rule *rule, const struct captured *thread,
                struct frame_state *callee)
{
    struct frame_state caller = *callee;
    uint64_t frame;
    /* A function can have an empty frame only where a call puts nothing on the stack. */
    uint64_t lowest = callee->regs[arch->stack_pointer] + (arch->call_pushes != 0);
    if (!evaluate(&rule->frame, thread, callee, 0, &frame) || frame < lowest ||
        !evaluate(&rule->return_address, thread, callee, frame, &caller.pc))
        return false;
    /*
     * In an epilogue the row still names the slots of registers that have been popped. Those lie
     * below the copy, and the registers hold the caller's values already.
     */
    for (const struct place *place = rule->saved; place < rule->saved + rule->saved_count; place++)
        evaluate(place, thread, callee, frame, &caller.regs[place->of]);
    caller.regs[arch->stack_pointer] = frame;
    caller.pc &= ~arch->signature_bits;
    *callee = caller;
    return true;
}
