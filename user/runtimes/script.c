#include "runtimes/script.h"

#include <string.h>

static bool take_value(struct bytes *left, const struct gct_fetch *fetch, struct fetched *value)
{
    size_t word = sizeof(value->number);
    if (left->size < word)
        return false;
    *value = (struct fetched){0};
    memcpy(&value->number, left->at, word);
    size_t size = word;
    if (fetch->kind == GCT_COPY || fetch->kind == GCT_TEXT) {
        if (value->number > GCT_COPY_BYTES)
            return false;
        value->bytes = left->at + word;
        size += (value->number + word - 1) / word * word;
    }
    if (size > left->size)
        return false;
    *left = (struct bytes){left->at + size, left->size - size};
    return true;
}

static bool take_values(struct bytes *left, const struct gct_recipe *recipe, size_t first,
                        size_t end, struct fetched *values)
{
    for (size_t i = first; i < end; i++)
        if (!take_value(left, &recipe->fetches[i], &values[i]))
            return false;
    return true;
}

frame_vec script_read(struct arena *arena, struct script_reader *reader, struct bytes copied,
                      bool is_whole)
{
    const struct gct_recipe *recipe = &reader->recipe;
    const char *language = reader->runtime->language;
    struct fetched values[GCT_RECIPE_FETCHES] = {0};
    frame_vec frames = {0};
    enum frame_reading reading = FRAME_HIDDEN;
    bool begun = take_values(&copied, recipe, 1, recipe->frame, values);
    while (begun && reading != FRAME_INVALID && frames.len < SCRIPT_MAX_FRAMES &&
           take_values(&copied, recipe, recipe->frame, recipe->length, values)) {
        struct source_frame frame = {0};
        reading = reader->runtime->read_frame(arena, reader->layout, values, &frame);
        frame.function = frame.function ?: "[unknown]";
        frame.language = language;
        if (reading == FRAME_SHOWN)
            vec_push(arena, &frames, frame);
    }
    reader->valid += frames.len > 0;
    reader->invalid += !frames.len && reading == FRAME_INVALID;
    if (reading == FRAME_INVALID || !is_whole || copied.size)
        vec_push(arena, &frames,
                 {.function = reading == FRAME_INVALID ? "[unknown]" : "[truncated]",
                  .language = language});
    return frames;
}

uint64_t fetched_number(const struct fetched *copy, size_t offset, size_t size)
{
    uint64_t number = 0;
    if (copy->bytes && offset <= copy->number && size <= copy->number - offset)
        memcpy(&number, copy->bytes + offset, size);
    return number;
}

const char *fetched_string(struct arena *arena, const struct fetched *text)
{
    return text->number ? arena_strndup(arena, (const char *)text->bytes, text->number - 1) : NULL;
}
