/* A sandbox may have been taken over, so what it says about an address is checked. */
#include <criterion/criterion.h>
#include <string.h>

#include "unwind/answers.h"

/* Releases the message. */
static bool is_taken(enum question question, struct message *message)
{
    struct cursor cursor = message_cursor(message);
    answer_take(question, &cursor, &message->arena);
    bool taken = cursor_done(&cursor);
    message_release(message);
    return taken;
}

static bool is_rule_taken(struct frame_rule rule)
{
    struct message message = {0};
    answer_put_rule(&message, &rule);
    return is_taken(ASK_RULE, &message);
}

static bool are_frames_taken(size_t count, const char *function)
{
    struct message message = {0};
    frame_vec frames = {0};
    while (frames.len < count)
        vec_push(&message.arena, &frames, {.function = function});
    answer_put_frames(&message, &frames);
    return is_taken(ASK_FRAMES, &message);
}

Test(unwind_answers, a_rule_names_only_registers_that_exist)
{
    cr_assert(is_rule_taken(rule_of_frame_pointer()));
    cr_assert(!is_rule_taken((struct frame_rule){.kind = FRAME_OUTERMOST + 1}));
    cr_assert(!is_rule_taken((struct frame_rule){.frame.base = BASE_UNKNOWN + 1}));
    cr_assert(
        !is_rule_taken((struct frame_rule){.saved_count = 1, .saved[0].of = GCT_GENERAL_REGS}));
}

static bool are_saved_registers_taken(size_t count)
{
    const size_t place_numbers = 4;
    struct message message = {0};
    for (size_t i = 0; i < 1 + 2 * place_numbers; i++)
        message_put_number(&message, 0);
    message_put_number(&message, count);
    for (size_t i = 0; i < count * place_numbers; i++)
        message_put_number(&message, 0);
    return is_taken(ASK_RULE, &message);
}

Test(unwind_answers, a_rule_restores_no_more_registers_than_there_are)
{
    cr_assert(are_saved_registers_taken(GCT_GENERAL_REGS));
    cr_assert(!are_saved_registers_taken(GCT_GENERAL_REGS + 1));
}

Test(unwind_answers, an_address_has_a_bounded_number_of_frames_and_each_has_a_name)
{
    cr_assert(are_frames_taken(MAX_INLINED + 1, "f"));
    cr_assert(!are_frames_taken(MAX_INLINED + 2, "f"));
    cr_assert(!are_frames_taken(0, "f"));
    cr_assert(!are_frames_taken(1, NULL));
}

Test(unwind_answers, a_name_that_is_too_long_is_cut_by_the_sandbox_or_refused)
{
    char name[LONGEST_TEXT + 2] = "";
    memset(name, 'x', LONGEST_TEXT + 1);
    struct message cut = {0}, whole = {0};
    answer_put_text(&cut, name);
    message_put_string(&whole, name);
    cr_assert(is_taken(ASK_NAME, &cut));
    cr_assert(!is_taken(ASK_NAME, &whole));
}
