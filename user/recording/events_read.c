#include <limits.h>

#include "recording/events.h"

typedef VEC(struct span_event) span_vec;

static uint64_t read_duration(struct field duration, uint64_t start_ns)
{
    uint64_t ns = field_count(duration);
    if (ns > UINT64_MAX - start_ns)
        field_reject(duration, "takes the end beyond 64 bits");
    return ns;
}

static size_t bounded_length(struct field list, size_t most)
{
    if (field_length(list) > most)
        field_reject(list, "has more than %zu rows", most);
    return field_length(list);
}

static struct pause_event read_pause(struct field row, row_reader *read_row)
{
    struct pause_event pause = {0};
    read_row(&row, &pause_shape, &pause);
    pause.duration_ns = read_duration(field_member(&row, "duration_ns"), pause.start_ns);
    return pause;
}

/* Each row of "paths" is read as a span that lacks only its time and thread. */
static span_vec read_paths(struct field rows, row_reader *read_row)
{
    span_vec paths = {0};
    for (size_t i = 0; i < bounded_length(rows, MAX_SPAN_EVENTS); i++) {
        struct field row = field_element(&rows, i);
        read_row(&row, &span_labels_shape, vec_push(&rows.reader->scratch, &paths, {0}));
    }
    return paths;
}

static struct span_event read_span(struct field row, const span_vec *paths)
{
    if (field_length(row) != 4)
        field_reject(row, "must be [start_ns, duration_ns, thread, path]");
    struct field path = field_element(&row, 3);
    uint64_t index = field_count(path);
    if (index >= paths->len) {
        field_reject(path, "is not an index into paths");
        return (struct span_event){0};
    }
    struct span_event span = paths->at[index];
    span.start_ns = field_count(field_element(&row, 0));
    span.duration_ns = read_duration(field_element(&row, 1), span.start_ns);
    span.thread = field_integer(field_element(&row, 2), 0, INT_MAX);
    return span;
}

struct events recording_events_read(const struct field *object, row_reader *read_row)
{
    struct arena *arena = object->reader->arena;
    struct field until = field_member(object, "complete_until_ns");
    struct events events = {.recorded = true,
                            .min_pause_ns = field_count(field_member(object, "min_pause_ns")),
                            .complete_until_ns =
                                json_is_null(until.json) ? UINT64_MAX : field_count(until)};
    struct field worst = field_member(object, "worst"), pauses = field_member(object, "pauses");
    for (size_t i = 0; i < bounded_length(worst, MAX_WORST_PAUSES); i++)
        vec_push(arena, &events.worst, read_pause(field_element(&worst, i), read_row));
    for (size_t i = 0; i < bounded_length(pauses, MAX_PAUSE_EVENTS); i++)
        vec_push(arena, &events.pauses, read_pause(field_element(&pauses, i), read_row));
    span_vec paths = read_paths(field_member(object, "paths"), read_row);
    struct field spans = field_member(object, "spans");
    for (size_t i = 0; i < bounded_length(spans, MAX_SPAN_EVENTS); i++)
        vec_push(arena, &events.spans, read_span(field_element(&spans, i), &paths));
    return events;
}
