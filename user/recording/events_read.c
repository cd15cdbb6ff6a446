#include <limits.h>

#include "recording/events.h"
#include "recording/read.h"

typedef VEC(struct span_event) span_vec;

static bool read_distorted(const struct field *row)
{
    struct field distorted = field_member(row, "distorted");
    return distorted.json && field_bool(distorted);
}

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

static struct pause_event read_pause(struct field row)
{
    uint64_t start_ns = field_count(field_member(&row, "start_ns"));
    struct pause_event pause = {.start_ns = start_ns,
                                .duration_ns =
                                    read_duration(field_member(&row, "duration_ns"), start_ns),
                                .thread = field_integer(field_member(&row, "thread"), 0, INT_MAX),
                                .kind = field_optional_string(field_member(&row, "kind")),
                                .cause = field_optional_string(field_member(&row, "cause")),
                                .distorted = read_distorted(&row)};
    struct field phases = field_member(&row, "phases");
    for (size_t i = 0; field_given(phases) && i < field_length(phases); i++) {
        struct field phase = field_element(&phases, i);
        vec_push(row.reader->arena, &pause.phases,
                 {recording_read_path(field_member(&phase, "path")),
                  field_count(field_member(&phase, "self_ns"))});
    }
    return pause;
}

/* Each is a span that lacks only its time and thread. */
static span_vec read_paths(struct field rows)
{
    span_vec paths = {0};
    for (size_t i = 0; i < bounded_length(rows, MAX_SPAN_EVENTS); i++) {
        struct field row = field_element(&rows, i);
        vec_push(&rows.reader->scratch, &paths,
                 {.path = recording_read_path(field_member(&row, "path")),
                  .kind = field_optional_string(field_member(&row, "kind")),
                  .role = recording_read_role(field_member(&row, "role")),
                  .distorted = read_distorted(&row)});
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

struct events recording_events_read(struct field object)
{
    if (!field_given(object))
        return (struct events){0};
    struct arena *arena = object.reader->arena;
    struct field until = field_member(&object, "complete_until_ns");
    struct events events = {.recorded = true,
                            .min_pause_ns = field_count(field_member(&object, "min_pause_ns")),
                            .complete_until_ns =
                                json_is_null(until.json) ? UINT64_MAX : field_count(until)};
    struct field worst = field_member(&object, "worst"), pauses = field_member(&object, "pauses");
    for (size_t i = 0; i < bounded_length(worst, MAX_WORST_PAUSES); i++)
        vec_push(arena, &events.worst, read_pause(field_element(&worst, i)));
    for (size_t i = 0; i < bounded_length(pauses, MAX_PAUSE_EVENTS); i++)
        vec_push(arena, &events.pauses, read_pause(field_element(&pauses, i)));
    span_vec paths = read_paths(field_member(&object, "paths"));
    struct field spans = field_member(&object, "spans");
    for (size_t i = 0; i < bounded_length(spans, MAX_SPAN_EVENTS); i++)
        vec_push(arena, &events.spans, read_span(field_element(&spans, i), &paths));
    return events;
}
