#include "unwind/answers.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static void put_place(struct message *message, const struct place *place)
{
    message_put_number(message, (uint32_t)place->offset);
    message_put_number(message, place->base);
    message_put_number(message, place->of);
    message_put_number(message, place->load);
}

static void take_place(struct cursor *cursor, struct place *place)
{
    place->offset = (int32_t)cursor_number(cursor, UINT32_MAX);
    place->base = (uint8_t)cursor_number(cursor, BASE_UNKNOWN);
    place->of = (uint8_t)cursor_number(cursor, GCT_GENERAL_REGS - 1);
    place->load = cursor_flag(cursor);
}

void answer_put_rule(struct message *message, const struct frame_rule *rule)
{
    message_put_number(message, rule->kind);
    put_place(message, &rule->frame);
    put_place(message, &rule->return_address);
    message_put_number(message, rule->saved_count);
    for (size_t i = 0; i < rule->saved_count; i++)
        put_place(message, &rule->saved[i]);
}

static struct frame_rule *take_rule(struct cursor *cursor, struct arena *arena)
{
    struct frame_rule *rule = arena_new(arena, struct frame_rule);
    rule->kind = (enum frame_kind)cursor_number(cursor, FRAME_OUTERMOST);
    take_place(cursor, &rule->frame);
    take_place(cursor, &rule->return_address);
    rule->saved_count = (uint8_t)cursor_count(cursor, COUNT_OF(rule->saved));
    for (size_t i = 0; i < rule->saved_count; i++)
        take_place(cursor, &rule->saved[i]);
    return rule;
}

void answer_put_text(struct message *message, const char *text)
{
    struct arena scratch = {0};
    bool too_long = text && strlen(text) > LONGEST_TEXT;
    message_put_string(message, too_long ? arena_strndup(&scratch, text, LONGEST_TEXT) : text);
    arena_release(&scratch);
}

void answer_put_frames(struct message *message, const frame_vec *frames)
{
    message_put_number(message, frames->len);
    vec_each(frame, frames) {
        answer_put_text(message, frame->function);
        answer_put_text(message, frame->file);
        message_put_number(message, frame->line);
        answer_put_text(message, frame->language);
    }
}

static frame_vec *take_frames(struct cursor *cursor, struct arena *arena)
{
    frame_vec *frames = arena_new(arena, frame_vec);
    frames->len = frames->cap = cursor_count(cursor, MAX_INLINED + 1);
    frames->at = arena_array(arena, struct source_frame, frames->len);
    cursor_require(cursor, frames->len);
    vec_each(frame, frames) {
        frame->function = cursor_string(cursor, arena, LONGEST_TEXT);
        frame->file = cursor_optional_string(cursor, arena, LONGEST_TEXT);
        frame->line = (uint32_t)cursor_number(cursor, UINT32_MAX);
        frame->language = cursor_optional_string(cursor, arena, LONGEST_TEXT);
    }
    return frames;
}

void *answer_take(enum question question, struct cursor *cursor, struct arena *arena)
{
    if (question == ASK_RULE)
        return take_rule(cursor, arena);
    if (question == ASK_FRAMES)
        return take_frames(cursor, arena);
    return (void *)cursor_string(cursor, arena, LONGEST_TEXT);
}

void *answer_without_file(enum question question, struct arena *arena, const char *path,
                          uint64_t offset)
{
    if (question == ASK_RULE)
        return arena_new(arena, struct frame_rule);
    char *name =
        question == ASK_TYPE ? arena_strdup(arena, "") : name_by_place(arena, path, offset);
    if (question != ASK_FRAMES)
        return name;
    frame_vec *frames = arena_new(arena, frame_vec);
    vec_push(arena, frames, {.function = name});
    return frames;
}

char *name_by_place(struct arena *arena, const char *path, uint64_t address)
{
    return arena_printf(arena, "%s+%#" PRIx64, text_basename(path), address);
}
