#include "model/stacks.h"

#include "base/text.h"

const char native_language[] = "native";

bool frame_is_script(const struct source_frame *frame)
{
    return frame->language && !text_equal(frame->language, native_language);
}

int frames_order(const frame_vec *a, const frame_vec *b)
{
    int order = ORDER(a->len, b->len);
    for (size_t i = 0; !order && i < a->len; i++)
        order = ORDER(a->at[i].line, b->at[i].line)
                    ?: text_order(a->at[i].function, b->at[i].function)
                    ?: text_order(a->at[i].file, b->at[i].file);
    return order;
}

static int by_frames(const void *left, const void *right)
{
    const struct stack_stats *a = left, *b = right;
    return frames_order(&a->frames, &b->frames) ?: text_order(a->reason, b->reason);
}

static int longest_first(const void *left, const void *right)
{
    const struct stack_stats *a = left, *b = right;
    return ORDER(b->weight, a->weight) ?: by_frames(a, b);
}

void stacks_merge(stack_vec *stacks)
{
    vec_sort(stacks, by_frames);
    size_t kept = 0;
    vec_each(stack, stacks) {
        if (kept && by_frames(&stacks->at[kept - 1], stack) == 0) {
            stacks->at[kept - 1].count += stack->count;
            stacks->at[kept - 1].weight += stack->weight;
        } else {
            stacks->at[kept++] = *stack;
        }
    }
    stacks->len = kept;
    vec_sort(stacks, longest_first);
}

stack_vec stacks_by_script(struct arena *arena, const stack_vec *stacks)
{
    stack_vec grouped = {0};
    bool any = false;
    vec_each(stack, stacks) {
        frame_vec script = {0};
        vec_each(frame, &stack->frames)
            if (frame_is_script(frame))
                vec_push(arena, &script, *frame);
        /* The program's own frames say more than its thread's name. */
        vec_push(arena, &grouped,
                 script.len ? (struct stack_stats){script, stack->count, stack->weight, NULL}
                            : *stack);
        any |= script.len > 0;
    }
    if (any)
        stacks_merge(&grouped);
    return grouped;
}
