/* What a sandbox that has been taken over could say about an address. */
#include "unwind/answers.h"

#include <string.h>

#include "fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct cursor cursor = {.at = data, .left = size};
    const struct frame_rule *rule = answer_take(ASK_RULE, &cursor, &arena);
    const struct captured thread = {.stack = data, .stack_size = size};
    if (!cursor.bad)
        rule_apply(rule, &thread, &(struct frame_state){0});

    cursor = (struct cursor){.at = data, .left = size};
    const frame_vec *frames = answer_take(ASK_FRAMES, &cursor, &arena);
    require(cursor.bad || frames->len);
    vec_each(frame, frames)
        require(strlen(frame->function) <= LONGEST_TEXT);
    arena_release(&arena);
    return 0;
}
