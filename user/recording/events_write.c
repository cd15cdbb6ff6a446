#include <string.h>

#include "model/rows.h"
#include "recording/events.h"
#include "recording/recording.h"

#define EVENTS_SIZE_LIMIT (RECORDING_SIZE_LIMIT / 4)

/* The most that each row takes in practice, apart from its strings. */
#define SPAN_BYTES 56
#define PAUSE_BYTES 380
#define PHASE_TIME_BYTES 48

static size_t pause_bytes(const struct pause_event *pause)
{
    size_t bytes = PAUSE_BYTES + strlen(pause->kind ?: "") + strlen(pause->cause ?: "");
    vec_each(phase, &pause->phases)
        bytes += PHASE_TIME_BYTES + strlen(phase->path);
    return bytes;
}

static size_t events_bytes(const struct snapshot *snapshot, size_t allowance)
{
    size_t bytes = 0;
    vec_each(process, &snapshot->processes) {
        struct events kept = events_first(&process->events, allowance);
        bytes += kept.spans.len * SPAN_BYTES;
        vec_each(pause, &kept.pauses)
            bytes += pause_bytes(pause);
        vec_each(pause, &kept.worst)
            bytes += pause_bytes(pause);
    }
    return bytes;
}

size_t recording_events_allowance(const struct snapshot *snapshot)
{
    size_t allowance = MAX_SPAN_EVENTS;
    while (allowance && events_bytes(snapshot, allowance) > EVENTS_SIZE_LIMIT)
        allowance = allowance * 3 / 4;
    return allowance;
}

static void write_lines(struct json_writer *object, const char *key, const struct shape *shape,
                        const struct rows *rows, row_writer *write_row)
{
    struct json_writer array = write_array(object, key, SPACING_LINES);
    for (size_t i = 0; i < rows->len; i++)
        write_row(&array, shape, rows_at(shape, rows, i));
    write_end(&array);
}

/* Writes each distinct set of labels once, and returns for each span which one it has. */
static size_t *write_paths(struct arena *arena, struct json_writer *object,
                           const struct events *events, row_writer *write_row)
{
    size_t *positions = arena_array(arena, size_t, events->spans.len);
    VEC(struct span_event) paths = {0};
    struct row_index index = row_index_of(&span_labels_shape, (struct rows *)&paths);
    vec_each(span, &events->spans) {
        const struct span_event *path = row_index_find(&index, span);
        if (!path)
            path = vec_push(arena, &paths, *span);
        positions[span - events->spans.at] = (size_t)(path - paths.at);
    }
    row_index_release(&index);
    write_lines(object, "paths", &span_labels_shape, (struct rows *)&paths, write_row);
    return positions;
}

static void write_spans(struct json_writer *object, const struct events *events,
                        row_writer *write_row)
{
    struct arena arena = {0};
    const size_t *positions = write_paths(&arena, object, events, write_row);
    struct json_writer spans = write_array(object, "spans", SPACING_LINES);
    vec_each(span, &events->spans) {
        struct json_writer row = write_array(&spans, NULL, SPACING_NONE);
        write_count(&row, NULL, span->start_ns);
        write_count(&row, NULL, span->duration_ns);
        write_integer(&row, NULL, span->thread);
        write_count(&row, NULL, positions[span - events->spans.at]);
        write_end(&row);
    }
    write_end(&spans);
    arena_release(&arena);
}

void recording_events_write(struct json_writer *process, const char *key,
                            const struct events *events, row_writer *write_row)
{
    struct json_writer object = write_object(process, key, SPACING_LINES);
    write_count(&object, "min_pause_ns", events->min_pause_ns);
    if (events->complete_until_ns == UINT64_MAX)
        write_null(&object, "complete_until_ns");
    else
        write_count(&object, "complete_until_ns", events->complete_until_ns);
    write_lines(&object, "worst", &pause_shape, (const struct rows *)&events->worst, write_row);
    write_lines(&object, "pauses", &pause_shape, (const struct rows *)&events->pauses, write_row);
    write_spans(&object, events, write_row);
    write_end(&object);
}
