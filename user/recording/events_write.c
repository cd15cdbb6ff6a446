#include <inttypes.h>
#include <string.h>

#include "base/json_writer.h"
#include "base/set.h"
#include "base/text.h"
#include "recording/events.h"
#include "recording/recording.h"

#define EVENTS_SIZE_LIMIT (RECORDING_SIZE_LIMIT / 4)

/* The most that each row takes in practice, apart from its strings. */
#define SPAN_BYTES 56
#define PAUSE_BYTES 140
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

struct writer {
    FILE *out;
    const char *member, *row; /* the white space before each */
    size_t rows;              /* so far, in the open list */
};

static void put_count(FILE *out, const char *before, uint64_t count)
{
    const char *quote = count > INT64_MAX ? "\"" : "";
    fprintf(out, "%s%s%" PRIu64 "%s", before, quote, count, quote);
}

static void put_text(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    quote_json(out, text);
}

static void open_list(struct writer *writer, const char *key)
{
    fprintf(writer->out, ",%s\"%s\":[", writer->member, key);
    writer->rows = 0;
}

static void open_row(struct writer *writer)
{
    fprintf(writer->out, "%s%s", writer->rows++ ? "," : "", writer->row);
}

static void close_list(const struct writer *writer)
{
    fprintf(writer->out, "%s]", writer->rows ? writer->member : "");
}

static void write_pause(struct writer *writer, const struct pause_event *pause)
{
    FILE *out = writer->out;
    open_row(writer);
    put_count(out, "{\"start_ns\":", pause->start_ns);
    put_count(out, ",\"duration_ns\":", pause->duration_ns);
    fprintf(out, ",\"thread\":%d", pause->thread);
    put_text(out, ",\"kind\":", pause->kind);
    put_text(out, ",\"cause\":", pause->cause);
    if (pause->distorted)
        fputs(",\"distorted\":true", out);
    vec_each(phase, &pause->phases) {
        put_text(out, phase == pause->phases.at ? ",\"phases\":[{\"path\":" : ",{\"path\":",
                 phase->path);
        put_count(out, ",\"self_ns\":", phase->self_ns);
        fputc('}', out);
    }
    fputs(pause->phases.len ? "]}" : "}", out);
}

/* What many spans have in common. */
struct path_row {
    const struct span_event *example;
    size_t index;
};

static int by_labels(const void *first, const void *second)
{
    const struct span_event *a = ((const struct path_row *)first)->example;
    const struct span_event *b = ((const struct path_row *)second)->example;
    int order = text_order(a->path, b->path) ?: text_order(a->kind, b->kind);
    return order ?: ORDER(a->role, b->role) ?: ORDER(a->distorted, b->distorted);
}

/* Returns the index of each span's row. */
static size_t *write_paths(struct arena *arena, struct writer *writer, const struct events *events)
{
    size_t *indexes = arena_array(arena, size_t, events->spans.len);
    struct set rows = {.compare = by_labels};
    open_list(writer, "paths");
    vec_each(span, &events->spans) {
        const struct path_row *known = set_find(&rows, &(struct path_row){span, 0});
        indexes[span - events->spans.at] = known ? known->index : writer->rows;
        if (known)
            continue;
        struct path_row *row = arena_new(arena, struct path_row);
        *row = (struct path_row){span, writer->rows};
        set_add(&rows, row);
        open_row(writer);
        put_text(writer->out, "{\"path\":", span->path);
        put_text(writer->out, ",\"kind\":", span->kind);
        put_text(writer->out, ",\"role\":", role_names[span->role]);
        fputs(span->distorted ? ",\"distorted\":true}" : "}", writer->out);
    }
    close_list(writer);
    set_release(&rows);
    return indexes;
}

static void write_spans(struct writer *writer, const struct events *events)
{
    struct arena arena = {0};
    const size_t *indexes = write_paths(&arena, writer, events);
    open_list(writer, "spans");
    vec_each(span, &events->spans) {
        open_row(writer);
        put_count(writer->out, "[", span->start_ns);
        put_count(writer->out, ",", span->duration_ns);
        fprintf(writer->out, ",%d,%zu]", span->thread, indexes[span - events->spans.at]);
    }
    close_list(writer);
    arena_release(&arena);
}

void recording_events_write(FILE *out, const struct events *events, size_t allowance, bool one_line)
{
    struct events kept = events_first(events, allowance);
    struct writer writer = {out, one_line ? "" : "\n        ", one_line ? "" : "\n          ", 0};
    fprintf(out, "{%s", writer.member);
    put_count(out, "\"min_pause_ns\":", kept.min_pause_ns);
    fprintf(out, ",%s\"complete_until_ns\":", writer.member);
    if (kept.complete_until_ns == UINT64_MAX)
        fputs("null", out);
    else
        put_count(out, "", kept.complete_until_ns);
    open_list(&writer, "worst");
    vec_each(pause, &kept.worst)
        write_pause(&writer, pause);
    close_list(&writer);
    open_list(&writer, "pauses");
    vec_each(pause, &kept.pauses)
        write_pause(&writer, pause);
    close_list(&writer);
    write_spans(&writer, &kept);
    fputs(one_line ? "}" : "\n      }", out);
}
