#include "export/recording.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "export/field.h"

#define MAX_PATH_NAMES 64
#define RECORD_AGAIN "record again with: gctrace -p PID -o FILE.json"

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

static enum gct_role read_role(struct field field)
{
    const char *name = field_optional_string(field);
    for (enum gct_role role = GCT_ROLE_NONE; role < GCT_ROLES; role++)
        if (text_equal(name, role_names[role]))
            return role;
    field_reject(field, "must be pause, concurrent, assist, stall, other or null");
    return GCT_ROLE_NONE;
}

static const char *read_path(struct field field)
{
    const char *path = field_string(field);
    size_t names = 1;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        names++;
    if (names > MAX_PATH_NAMES)
        field_reject(field, "has more than %d names", MAX_PATH_NAMES);
    return path;
}

static void read_phase(struct process_stats *process, const struct field *row)
{
    vec_push(row->reader->arena, &process->phases,
             {.path = read_path(field_member(row, "path")),
              .kind = field_optional_string(field_member(row, "kind")),
              .role = read_role(field_member(row, "role")),
              .coverage = field_share(field_member(row, "coverage")),
              .self_ns = field_count(field_member(row, "self_ns")),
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
    for (size_t loss = 0; loss < GCT_LOSSES; loss++) {
        struct field count = field_member(&lost, loss_names[loss]);
        process->lost[loss] = count.json ? field_count(count) : 0;
    }
    process->hits = field_count(field_member(&overhead, "hits"));
    process->overhead_ns = field_count(field_member(&overhead, "estimated_ns"));
}

static struct process_stats read_process(struct field object, uint64_t trace_ns)
{
    struct field duration = field_member(&object, "duration_ns");
    struct field collections = field_member(&object, "collections");
    struct field pauses = field_member(&object, "pauses");
    struct process_stats process = {
        .pid = field_integer(field_member(&object, "pid"), 0, INT_MAX),
        .name = field_optional_string(field_member(&object, "name")),
        .command = field_optional_string(field_member(&object, "command")),
        .runtime = field_optional_string(field_member(&object, "runtime")),
        .duration_ns = duration.json ? field_count(duration) : trace_ns,
        .has_collections = is_measured(collections),
        .has_pauses = is_measured(pauses),
    };
    if (process.has_collections)
        read_collections(&process, &collections);
    if (process.has_pauses)
        process.pauses = read_spans(&pauses);
    read_rows(&process, field_member(&object, "phases"), read_phase);
    read_rows(&process, field_member(&object, "counters"), read_counter);
    read_optional_rows(&process, field_member(&object, "gauges"), read_gauge);
    read_rows(&process, field_member(&object, "missing"), read_missing);
    read_costs(&process, &object);
    return process;
}

static void read_snapshot(struct snapshot *snapshot, const struct field *root)
{
    field_integer(field_member(root, "version"), 1, RECORDING_VERSION);
    struct field started = field_member(root, "started");
    if (!parse_time(field_string(started), &snapshot->started_unix_ns))
        field_reject(started, "must be a time such as 2026-01-01T12:00:00Z");
    snapshot->duration_ns = field_count(field_member(root, "duration_ns"));
    struct field interval = field_member(root, "interval");
    snapshot->is_interval = interval.json && field_bool(interval);
    struct field processes = field_member(root, "processes");
    for (size_t i = 0; i < field_length(processes); i++)
        vec_push(&snapshot->arena, &snapshot->processes,
                 read_process(field_element(&processes, i), snapshot->duration_ns));
}

static int refuse_foreign(struct error *error, const char *why)
{
    error_set(error, 0, "not a gctrace recording: %s", why);
    return advise(error, "make one with: gctrace -p PID -o FILE.json");
}

static int read_document(struct snapshot *snapshot, json_t *json, struct error *error)
{
    if (!text_equal(json_string_value(json_object_get(json, "format")), "gctrace"))
        return refuse_foreign(error, "it lacks \"format\": \"gctrace\"");
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    if (version > RECORDING_VERSION) {
        error_set(error, 0,
                  "the recording has format version %lld, and this gctrace reads up to %d", version,
                  RECORDING_VERSION);
        return advise(error, "read it with a newer gctrace");
    }
    struct field_reader reader = {.arena = &snapshot->arena, .error = error};
    read_snapshot(snapshot, &(struct field){.reader = &reader, .json = json});
    arena_release(&reader.scratch);
    if (!reader.failed)
        return 0;
    error_prefix(error, "invalid recording");
    return advise(error, "correct that field, or " RECORD_AGAIN);
}

static int explain_syntax(const char *text, size_t size, const json_error_t *syntax,
                          struct error *error)
{
    static const char mark[] = "\"gctrace\"";
    enum json_error_code code = json_error_code(syntax);
    /* Where a cut falls inside a word or a character, Jansson blames that instead. */
    bool cut = code == json_error_premature_end_of_input ||
               (code == json_error_invalid_utf8 && (size_t)syntax->position + 4 > size) ||
               (code == json_error_invalid_syntax && (size_t)syntax->position >= size &&
                text[size - 1] != '}');
    if (!memmem(text, size, mark, strlen(mark)) && !(cut && text[0] == '{'))
        return refuse_foreign(error, "it is not JSON");
    if (cut) {
        error_set(error, 0, "the recording is truncated: it stops after %zu bytes", size);
        return advise(error, "copy it again, or " RECORD_AGAIN);
    }
    if (code == json_error_end_of_input_expected) {
        error_set(error, 0, "more follows the recording, on line %d", syntax->line);
        return advise(error, "-i writes one recording on each line; pick one, as in: "
                             "tail -n 1 FILE | gctrace report -");
    }
    struct arena arena = {0};
    error_set(error, 0, "the recording is damaged at line %d, column %d: %s", syntax->line,
              syntax->column, text_printable(&arena, syntax->text));
    arena_release(&arena);
    return advise(error, "correct it, or " RECORD_AGAIN);
}

int recording_parse(struct snapshot *snapshot, const char *text, size_t size, struct error *error)
{
    static const char bom[] = "\xef\xbb\xbf";
    if (size > RECORDING_SIZE_LIMIT) {
        error_set(error, 0, "larger than the %lu MiB that a recording may have",
                  RECORDING_SIZE_LIMIT >> 20);
        return advise(error, "check that this is the right file, or record fewer processes");
    }
    if (size >= strlen(bom) && memcmp(text, bom, strlen(bom)) == 0) {
        text += strlen(bom);
        size -= strlen(bom);
    }
    if (!size)
        return refuse_foreign(error, "it is empty");
    json_error_t syntax;
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax);
    if (!json)
        return explain_syntax(text, size, &syntax, error);
    int result = read_document(snapshot, json, error);
    json_decref(json);
    return result;
}

/* Stops soon after the limit, so that an endless stream is refused too. */
static int load_stream(struct snapshot *snapshot, FILE *in, struct error *error)
{
    struct arena arena = {0};
    VEC(char) text = {0};
    do {
        text.at = vec_reserve(&arena, text.at, text.len, &text.cap, 1);
        size_t end = text.cap > RECORDING_SIZE_LIMIT ? RECORDING_SIZE_LIMIT + 1 : text.cap;
        text.len += fread(text.at + text.len, 1, end - text.len, in);
    } while (text.len == text.cap);
    int result = ferror(in) ? fail_errno(error, errno, "cannot read it")
                            : recording_parse(snapshot, text.at, text.len, error);
    arena_release(&arena);
    return result;
}

int recording_load(struct snapshot *snapshot, const char *path, struct error *error)
{
    bool standard = text_equal(path, "-");
    FILE *in = standard ? stdin : fopen(path, "re");
    if (!in)
        return fail_errno(error, errno, "cannot read %s", path);
    int result = load_stream(snapshot, in, error);
    if (result < 0)
        error_prefix(error, "%s", standard ? "standard input" : path);
    if (!standard)
        fclose(in);
    return result;
}
