#include "recording/recording.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "recording/events.h"

/* Both take the value over and return it. Jansson fails here only when memory runs out. */
static json_t *put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) < 0)
        abort();
    return value;
}

static json_t *append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) < 0)
        abort();
    return value;
}

/* Jansson's integers are signed, so the upper half of the range is written as a string. */
static json_t *number(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

static json_t *string(const char *text)
{
    struct arena arena = {0};
    json_t *value = text ? json_string(text_valid(&arena, text)) : json_null();
    arena_release(&arena);
    return value;
}

static json_t *with_spans(json_t *object, const struct histogram *spans)
{
    put(object, "count", number(spans->count));
    put(object, "total_ns", number(spans->total_ns));
    put(object, "max_ns", spans->count ? number(spans->max_ns) : json_null());
    put(object, "p50_ns", spans->count ? number(histogram_quantile(spans, 0.5)) : json_null());
    put(object, "p99_ns", spans->count ? number(histogram_quantile(spans, 0.99)) : json_null());

    json_t *histogram = put(object, "histogram", json_object());
    put(histogram, "schema", number(GCT_SCHEMA));
    put(histogram, "zero_count", number(histogram_count_through(spans, 0)));
    json_t *buckets = put(histogram, "buckets", json_array());
    vec_each(bucket, &spans->buckets) {
        if (!bucket->slot)
            continue;
        json_t *pair = append(buckets, json_array());
        append(pair, json_integer((int)bucket->slot + GCT_INDEX_OF_SLOT_0));
        append(pair, number(bucket->count));
    }
    return object;
}

static json_t *tallies_json(tally_vec tallies)
{
    json_t *object = json_object();
    vec_each(tally, &tallies)
        put(object, tally->name, number(tally->count));
    return object;
}

static json_t *collections_json(const struct process_stats *process)
{
    struct arena arena = {0};
    json_t *object = json_object();
    put(object, "total", number(process_collection_total(process)));
    put(object, "by_kind", tallies_json(process_kinds(&arena, process)));
    put(object, "by_cause", tallies_json(process_causes(&arena, process)));
    json_t *rows = put(object, "rows", json_array());
    vec_each(collections, &process->collections) {
        json_t *row = append(rows, json_object());
        put(row, "kind", string(collections->kind));
        put(row, "cause", string(collections->cause));
        put(row, "count", number(collections->count));
    }
    arena_release(&arena);
    return object;
}

static json_t *phases_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(phase, &process->phases) {
        json_t *row = append(rows, json_object());
        put(row, "path", string(phase->path));
        put(row, "kind", string(phase->kind));
        put(row, "role", string(role_names[phase->role]));
        put(row, "coverage", json_real(phase->coverage));
        put(row, "self_ns", number(phase->self_ns));
        put(row, "unarmed_ns", number(phase->unarmed_ns));
        with_spans(row, &phase->spans);
    }
    return rows;
}

static json_t *counters_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    uint64_t collections = process_collection_total(process);
    vec_each(counter, &process->counters) {
        json_t *row = append(rows, json_object());
        put(row, "name", string(counter->name));
        put(row, "count", number(counter->count));
        put(row, "per_collection",
            counter->coverage >= 1 && collections
                ? json_real((double)counter->count / (double)collections)
                : json_null());
        put(row, "coverage", json_real(counter->coverage));
        put(row, "lower_bound", json_boolean(counter->lower_bound));
    }
    return rows;
}

static json_t *gauges_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(gauge, &process->gauges) {
        json_t *row = append(rows, json_object());
        put(row, "name", string(gauge->name));
        put(row, "value", number(gauge->value));
    }
    return rows;
}

static json_t *distorted_json(const struct distorted *distorted)
{
    json_t *object = json_object();
    put(object, "collections", number(distorted->collections));
    put(object, "pauses", with_spans(json_object(), &distorted->pauses));
    put(object, "roots", with_spans(json_object(), &distorted->roots));
    return object;
}

static json_t *with_source(json_t *object, struct source_frame frame)
{
    put(object, "function", string(frame.function));
    put(object, "file", string(frame.file));
    put(object, "line", frame.line ? number(frame.line) : json_null());
    return object;
}

static json_t *allocations_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(site, &process->allocations) {
        json_t *row = append(rows, json_object());
        with_source(row, (struct source_frame){site->function, site->file, site->line});
        put(row, "count", number(site->count));
        put(row, "requested_bytes", number(site->requested_bytes));
        put(row, "allocated_bytes", number(site->allocated_bytes));
        put(row, "grown_bytes", number(site->grown_bytes));
    }
    return rows;
}

static json_t *types_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(type, &process->types) {
        json_t *row = append(rows, json_object());
        put(row, "name", string(type->name));
        put(row, "promoted", number(type->promoted));
        put(row, "promoted_bytes", number(type->promoted_bytes));
        put(row, "freed_young", number(type->freed_young));
        put(row, "freed_aged", number(type->freed_aged));
        put(row, "freed_old", number(type->freed_old));
    }
    return rows;
}

static json_t *stacks_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(trigger, &process->triggers) {
        json_t *row = append(rows, json_object());
        put(row, "count", number(trigger->count));
        put(row, "pause_ns", number(trigger->pause_ns));
        json_t *frames = put(row, "frames", json_array());
        vec_each(frame, &trigger->frames)
            append(frames, with_source(json_object(), *frame));
    }
    return rows;
}

static json_t *samples_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(sample, &process->samples) {
        json_t *row = append(rows, json_object());
        put(row, "path", string(sample->path));
        put(row, "function", string(sample->function));
        put(row, "count", number(sample->count));
        put(row, "estimated_ns", number(sample->estimated_ns));
    }
    return rows;
}

static json_t *missing_json(const struct process_stats *process)
{
    json_t *rows = json_array();
    vec_each(site, &process->missing) {
        json_t *row = append(rows, json_object());
        put(row, "name", string(site->name));
        put(row, "reason", string(site->reason));
    }
    return rows;
}

static json_t *process_json(const struct process_stats *process)
{
    json_t *object = json_object();
    put(object, "pid", json_integer(process->pid));
    put(object, "name", string(process->name));
    put(object, "command", string(process->command));
    put(object, "runtime", string(process->runtime));
    if (process->container)
        put(object, "container", string(process->container));
    if (process->started_unix_ns)
        put(object, "started", string(human_time(process->started_unix_ns, 9).text));
    put(object, "duration_ns", number(process->duration_ns));
    put(object, "collections", process->has_collections ? collections_json(process) : json_null());
    put(object, "pauses",
        process->has_pauses ? with_spans(json_object(), &process->pauses) : json_null());
    put(object, "phases", phases_json(process));
    put(object, "counters", counters_json(process));
    put(object, "gauges", gauges_json(process));
    put(object, "distorted", distorted_json(&process->distorted));
    put(object, "hot_coverage", json_real(process->hot_coverage));
    put(object, "allocations", allocations_json(process));
    put(object, "types", types_json(process));
    put(object, "stacks", stacks_json(process));
    put(object, "samples", samples_json(process));
    put(object, "missing", missing_json(process));
    json_t *lost = put(object, "lost", json_object());
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        put(lost, loss_names[loss], number(process->lost[loss]));
    json_t *overhead = put(object, "overhead", json_object());
    put(overhead, "hits", number(process->hits));
    put(overhead, "estimated_ns", number(process->overhead_ns));
    return object;
}

static void new_line(FILE *out, int depth, bool one_line)
{
    if (!one_line)
        fprintf(out, "\n%*s", 2 * depth, "");
}

/* Takes the object over, and writes all but its end, so that more members can follow. */
static void open_object(FILE *out, json_t *object, int depth, bool one_line)
{
    char *text = json_dumps(object, one_line ? JSON_COMPACT : JSON_INDENT(2));
    if (!text)
        abort();
    text[strlen(text) - strlen(one_line ? "}" : "\n}")] = '\0';
    for (char *rest = text; rest;) {
        fputs(strsep(&rest, "\n"), out);
        if (rest)
            new_line(out, depth, one_line);
    }
    free(text);
    json_decref(object);
}

static void open_member(FILE *out, const char *key, int depth, bool one_line)
{
    fputc(',', out);
    new_line(out, depth, one_line);
    fprintf(out, "\"%s\":%s", key, one_line ? "" : " ");
}

static void write_process(FILE *out, const struct process_stats *process, size_t allowance,
                          bool one_line)
{
    new_line(out, 2, one_line);
    open_object(out, process_json(process), 2, one_line);
    if (process->events.recorded) {
        open_member(out, "events", 3, one_line);
        recording_events_write(out, &process->events, allowance, one_line);
    }
    new_line(out, 2, one_line);
    fputc('}', out);
}

void recording_write(FILE *out, const struct snapshot *snapshot, bool one_line)
{
    json_t *root = json_object();
    put(root, "format", string("gctrace"));
    put(root, "version", number(RECORDING_VERSION));
    put(root, "started", string(human_time(snapshot->started_unix_ns, 9).text));
    put(root, "duration_ns", number(snapshot->duration_ns));
    put(root, "interval", json_boolean(snapshot->is_interval));
    open_object(out, root, 0, one_line);
    open_member(out, "processes", 1, one_line);
    fputc('[', out);
    size_t allowance = recording_events_allowance(snapshot);
    vec_each(process, &snapshot->processes) {
        if (process != snapshot->processes.at)
            fputc(',', out);
        write_process(out, process, allowance, one_line);
    }
    new_line(out, 1, one_line);
    fputs(one_line ? "]}\n" : "]\n}\n", out);
}
