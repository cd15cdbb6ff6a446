#include "recording/read.h"

#include <limits.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "recording/events.h"

#define MAX_PATH_NAMES 64

typedef void row_reader(struct process_stats *process, const struct field *row);

static void read_rows(struct process_stats *process, struct field rows, row_reader *read_row)
{
    for (size_t i = 0; i < field_length(rows); i++) {
        struct field row = field_element(&rows, i);
        read_row(process, &row);
    }
}

static void read_histogram(struct histogram *spans, struct field histogram)
{
    struct arena *arena = histogram.reader->arena;
    struct field schema = field_member(&histogram, "schema");
    if (field_count(schema) != GCT_SCHEMA)
        field_reject(schema, "must be %d", GCT_SCHEMA);
    histogram_add_slot(arena, spans, 0, field_count(field_member(&histogram, "zero_count")));

    struct field buckets = field_member(&histogram, "buckets");
    int index = GCT_INDEX_OF_SLOT_0;
    for (size_t i = 0; i < field_length(buckets); i++) {
        struct field pair = field_element(&buckets, i);
        if (field_length(pair) != 2)
            field_reject(pair, "must be [index, count]");
        index =
            field_integer(field_element(&pair, 0), index + 1, GCT_INDEX_OF_SLOT_0 + GCT_SLOTS - 1);
        uint64_t count = field_count(field_element(&pair, 1));
        if (count > UINT64_MAX - spans->count)
            field_reject(pair, "takes the count beyond 64 bits");
        histogram_add_slot(arena, spans, (uint32_t)(index - GCT_INDEX_OF_SLOT_0), count);
    }
}

/* The quantiles are not read: they follow from the rest. */
static struct histogram read_spans(const struct field *object)
{
    struct histogram spans = {.total_ns = field_count(field_member(object, "total_ns"))};
    read_histogram(&spans, field_member(object, "histogram"));
    struct field count = field_member(object, "count");
    if (field_count(count) != spans.count)
        field_reject(count, "is not the sum of the histogram");
    if (spans.count)
        spans.max_ns = field_count(field_member(object, "max_ns"));
    return spans;
}

static void read_collection_row(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->collections,
             {.kind = field_optional_string(field_member(row, "kind")),
              .cause = field_optional_string(field_member(row, "cause")),
              .count = field_count(field_member(row, "count"))});
}

static void read_kinds(struct process_stats *process, struct field by_kind)
{
    struct arena *arena = by_kind.reader->arena;
    if (!json_is_object(by_kind.json))
        field_reject(by_kind, "must be an object");
    const char *kind;
    json_t *count;
    json_object_foreach(by_kind.json, kind, count)
        vec_push(arena, &process->collections,
                 {.kind = text_equal(kind, "unknown") ? NULL : arena_strdup(arena, kind),
                  .count = field_count(field_member(&by_kind, kind))});
}

static void check_tallies(struct field sums, tally_vec tallies)
{
    if (!json_is_object(sums.json) || json_object_size(sums.json) != tallies.len)
        field_reject(sums, "does not agree with the rows");
    vec_each(tally, &tallies) {
        struct field sum = field_member(&sums, tally->name);
        if (field_count(sum) != tally->count)
            field_reject(sum, "does not agree with the rows");
    }
}

static void read_collections(struct process_stats *process, const struct field *object)
{
    struct field rows = field_member(object, "rows"), by_kind = field_member(object, "by_kind");
    struct field by_cause = field_member(object, "by_cause"), total = field_member(object, "total");
    if (rows.json) {
        read_rows(process, rows, read_collection_row);
        check_tallies(by_kind, process_kinds(&object->reader->scratch, process));
    } else {
        read_kinds(process, by_kind);
    }
    if (by_cause.json)
        check_tallies(by_cause, process_causes(&object->reader->scratch, process));
    if (field_count(total) != process_collection_total(process))
        field_reject(total, "is not the sum of the kinds");
}

enum gct_role recording_read_role(struct field field)
{
    const char *name = field_optional_string(field);
    for (enum gct_role role = GCT_ROLE_NONE; role < GCT_ROLES; role++)
        if (text_equal(name, role_names[role]))
            return role;
    field_reject(field, "must be pause, concurrent, assist, stall, other or null");
    return GCT_ROLE_NONE;
}

const char *recording_read_path(struct field field)
{
    const char *path = field_string(field);
    size_t names = 1;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        names++;
    if (names > MAX_PATH_NAMES)
        field_reject(field, "has more than %d names", MAX_PATH_NAMES);
    return path;
}

static uint64_t read_optional_count(struct field count)
{
    return count.json ? field_count(count) : 0;
}

static void read_phase(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->phases,
             {.path = recording_read_path(field_member(row, "path")),
              .kind = field_optional_string(field_member(row, "kind")),
              .role = recording_read_role(field_member(row, "role")),
              .coverage = field_share(field_member(row, "coverage")),
              .self_ns = field_count(field_member(row, "self_ns")),
              .unarmed_ns = read_optional_count(field_member(row, "unarmed_ns")),
              .spans = read_spans(row)});
}

static void read_optional_rows(struct process_stats *process, struct field rows,
                               row_reader *read_row)
{
    if (field_given(rows))
        read_rows(process, rows, read_row);
}

static void read_counter(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->counters,
             {.name = field_string(field_member(row, "name")),
              .count = field_count(field_member(row, "count")),
              .coverage = field_share(field_member(row, "coverage")),
              .lower_bound = field_bool(field_member(row, "lower_bound"))});
}

static void read_gauge(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->gauges,
             {field_string(field_member(row, "name")), field_count(field_member(row, "value"))});
}

static struct distorted read_distorted(struct field object)
{
    if (!field_given(object))
        return (struct distorted){0};
    struct field pauses = field_member(&object, "pauses"), roots = field_member(&object, "roots");
    return (struct distorted){field_count(field_member(&object, "collections")),
                              read_spans(&pauses), read_spans(&roots)};
}

static struct source_frame read_source(const struct field *object)
{
    struct field line = field_member(object, "line");
    uint64_t number = field_given(line) ? field_count(line) : 0;
    if (number > UINT32_MAX)
        field_reject(line, "must fit in 32 bits");
    return (struct source_frame){field_optional_string(field_member(object, "function")),
                                 field_optional_string(field_member(object, "file")),
                                 (uint32_t)number};
}

static void read_allocation(struct process_stats *process, const struct field *row)
{
    struct source_frame source = read_source(row);
    vec_push(row->reader->arena, &process->allocations,
             {.file = source.file,
              .line = source.line,
              .function = source.function,
              .count = field_count(field_member(row, "count")),
              .requested_bytes = field_count(field_member(row, "requested_bytes")),
              .allocated_bytes = field_count(field_member(row, "allocated_bytes")),
              .grown_bytes = field_count(field_member(row, "grown_bytes"))});
}

static void read_type(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->types,
             {.name = field_optional_string(field_member(row, "name")),
              .promoted = field_count(field_member(row, "promoted")),
              .promoted_bytes = field_count(field_member(row, "promoted_bytes")),
              .freed_young = field_count(field_member(row, "freed_young")),
              .freed_aged = field_count(field_member(row, "freed_aged")),
              .freed_old = field_count(field_member(row, "freed_old"))});
}

static void read_stack(struct process_stats *process, const struct field *row)
{
    struct trigger trigger = {.count = field_count(field_member(row, "count")),
                              .pause_ns = field_count(field_member(row, "pause_ns"))};
    struct field frames = field_member(row, "frames");
    for (size_t i = 0; i < field_length(frames); i++) {
        struct field frame = field_element(&frames, i);
        vec_push(row->reader->arena, &trigger.frames, read_source(&frame));
    }
    vec_push(row->reader->arena, &process->triggers, trigger);
}

static void read_sample(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->samples,
             {.path = field_optional_string(field_member(row, "path")),
              .function = field_optional_string(field_member(row, "function")),
              .count = field_count(field_member(row, "count")),
              .estimated_ns = field_count(field_member(row, "estimated_ns"))});
}

static void read_modes(struct process_stats *process, const struct field *object)
{
    struct field coverage = field_member(object, "hot_coverage");
    process->hot_coverage = coverage.json ? field_share(coverage) : 1;
    read_optional_rows(process, field_member(object, "allocations"), read_allocation);
    read_optional_rows(process, field_member(object, "types"), read_type);
    read_optional_rows(process, field_member(object, "stacks"), read_stack);
    read_optional_rows(process, field_member(object, "samples"), read_sample);
}

static void read_missing(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->missing,
             {.name = field_string(field_member(row, "name")),
              .reason = field_string(field_member(row, "reason"))});
}

/* Null says "not measured". Leaving the field out says nothing, and is a mistake. */
static bool is_measured(struct field field)
{
    if (!field.json)
        field_reject(field, "is missing");
    return field_given(field);
}

static void read_costs(struct process_stats *process, const struct field *object)
{
    struct field lost = field_member(object, "lost"), overhead = field_member(object, "overhead");
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        process->lost[loss] = read_optional_count(field_member(&lost, loss_names[loss]));
    process->hits = field_count(field_member(&overhead, "hits"));
    process->overhead_ns = field_count(field_member(&overhead, "estimated_ns"));
}

/* Tools that save JSON again may put a time in their own zone, or a space in place of its T. */
static uint64_t read_time(struct field field)
{
    char *text = arena_strdup(&field.reader->scratch, field_string(field));
    size_t length = strlen(text), date = strlen("2026-01-01"), offset = strlen("+01:00");
    struct tm zone = {0};
    if (length > date + offset) {
        char *suffix = text + length - offset;
        if (strchr("+-", *suffix) && strptime(suffix, "%z", &zone) == text + length)
            memcpy(suffix, "Z", sizeof("Z"));
        if (text[date] == ' ')
            text[date] = 'T';
    }
    uint64_t ns = 0;
    if (!parse_time(text, &ns) ||
        __builtin_sub_overflow(ns, zone.tm_gmtoff * (int64_t)NS_PER_S, &ns))
        field_reject(field, "must be a time such as 2026-01-01T12:00:00Z");
    return ns;
}

static struct process_stats read_process(struct field object, uint64_t trace_ns)
{
    struct field duration = field_member(&object, "duration_ns");
    struct field collections = field_member(&object, "collections");
    struct field pauses = field_member(&object, "pauses");
    struct field started = field_member(&object, "started");
    struct process_stats process = {
        .pid = field_integer(field_member(&object, "pid"), 0, INT_MAX),
        .name = field_optional_string(field_member(&object, "name")),
        .command = field_optional_string(field_member(&object, "command")),
        .runtime = field_optional_string(field_member(&object, "runtime")),
        .container = field_optional_string(field_member(&object, "container")),
        .started_unix_ns = started.json ? read_time(started) : 0,
        .duration_ns = duration.json ? field_count(duration) : trace_ns,
        .has_collections = is_measured(collections),
        .has_pauses = is_measured(pauses),
        .distorted = read_distorted(field_member(&object, "distorted")),
        .events = recording_events_read(field_member(&object, "events")),
    };
    if (process.has_collections)
        read_collections(&process, &collections);
    if (process.has_pauses)
        process.pauses = read_spans(&pauses);
    read_rows(&process, field_member(&object, "phases"), read_phase);
    read_rows(&process, field_member(&object, "counters"), read_counter);
    read_optional_rows(&process, field_member(&object, "gauges"), read_gauge);
    read_rows(&process, field_member(&object, "missing"), read_missing);
    read_modes(&process, &object);
    read_costs(&process, &object);
    return process;
}

void recording_read(struct snapshot *snapshot, const struct field *root)
{
    field_integer(field_member(root, "version"), 1, RECORDING_VERSION);
    snapshot->started_unix_ns = read_time(field_member(root, "started"));
    snapshot->duration_ns = field_count(field_member(root, "duration_ns"));
    struct field interval = field_member(root, "interval");
    snapshot->is_interval = interval.json && field_bool(interval);
    struct field processes = field_member(root, "processes");
    for (size_t i = 0; i < field_length(processes); i++)
        vec_push(&snapshot->arena, &snapshot->processes,
                 read_process(field_element(&processes, i), snapshot->duration_ns));
}
