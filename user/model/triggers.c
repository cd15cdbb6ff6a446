#include "model/triggers.h"

#include "base/text.h"

const char native_language[] = "native";

bool frame_is_script(const struct source_frame *frame)
{
    return frame->language && !text_equal(frame->language, native_language);
}

static int by_frames(const void *left, const void *right)
{
    const struct trigger *first = left, *second = right;
    const frame_vec *a = &first->frames, *b = &second->frames;
    int order = ORDER(a->len, b->len);
    for (size_t i = 0; !order && i < a->len; i++)
        order = ORDER(a->at[i].line, b->at[i].line)
                    ?: text_order(a->at[i].function, b->at[i].function)
                    ?: text_order(a->at[i].file, b->at[i].file);
    return order ?: text_order(first->thread, second->thread);
}

static int longest_first(const void *left, const void *right)
{
    const struct trigger *a = left, *b = right;
    return ORDER(b->pause_ns, a->pause_ns) ?: by_frames(a, b);
}

void triggers_merge(trigger_vec *triggers)
{
    vec_sort(triggers, by_frames);
    size_t kept = 0;
    vec_each(trigger, triggers) {
        if (kept && by_frames(&triggers->at[kept - 1], trigger) == 0) {
            triggers->at[kept - 1].count += trigger->count;
            triggers->at[kept - 1].pause_ns += trigger->pause_ns;
        } else {
            triggers->at[kept++] = *trigger;
        }
    }
    triggers->len = kept;
    vec_sort(triggers, longest_first);
}

trigger_vec triggers_by_script(struct arena *arena, const trigger_vec *triggers)
{
    trigger_vec grouped = {0};
    bool any = false;
    vec_each(trigger, triggers) {
        frame_vec script = {0};
        vec_each(frame, &trigger->frames)
            if (frame_is_script(frame))
                vec_push(arena, &script, *frame);
        vec_push(arena, &grouped, *trigger)->frames = script.len ? script : trigger->frames;
        any |= script.len > 0;
    }
    if (any)
        triggers_merge(&grouped);
    return grouped;
}
