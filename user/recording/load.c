/* Parses bytes as JSON, with a diagnosis for each way in which they may not be a recording. */
#include "recording/recording.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "recording/migrate.h"
#include "recording/read.h"

#define RECORD_AGAIN "record again with: gctrace -p PID -o FILE.json"

static int refuse_foreign(struct error *error, const char *why)
{
    error_set(error, 0, "not a gctrace recording: %s", why);
    return advise(error, "make one with: gctrace -p PID -o FILE.json");
}

static int read_document(struct snapshot *snapshot, json_t *json, struct error *error)
{
    if (!text_equal(json_string_value(json_object_get(json, "format")), "gctrace"))
        return refuse_foreign(error, "it lacks \"format\": \"gctrace\"");
    double version = json_number_value(json_object_get(json, "version"));
    if (version > RECORDING_VERSION) {
        error_set(error, 0, "the recording has format version %g, and this gctrace reads up to %d",
                  version, RECORDING_VERSION);
        return advise(error, "read it with a newer gctrace");
    }
    struct field_reader reader = {.arena = &snapshot->arena,
                                  .error = error,
                                  .is_interval = json_is_true(json_object_get(json, "interval"))};
    const struct field root = {.reader = &reader, .json = json};
    field_integer(field_member(&root, "version"), 1, RECORDING_VERSION);
    recording_read_object(&root, &snapshot_shape, snapshot);
    const struct field processes = field_member(&root, "processes");
    for (size_t i = 0; !reader.failed && i < snapshot->processes.len; i++) {
        const struct field process = field_element(&processes, i);
        recording_migrate(&process, &snapshot->processes.at[i]);
    }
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
    errno = 0;
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax);
    /* Jansson reports a failed allocation as a mistake in the text, or as nothing at all. */
    if (!json && (errno == ENOMEM || syntax.line < 0)) {
        error_set(error, 0, "out of memory while reading its %s", human_bytes(size).text);
        return advise(error, "raise the limit on memory (ulimit -v or -d); a recording can take 20 "
                             "times its size");
    }
    if (!json)
        return explain_syntax(text, size, &syntax, error);
    int result = read_document(snapshot, json, error);
    json_decref(json);
    return result;
}

typedef VEC(char) text_vec;

/* Stops soon after the limit, so that an endless stream is refused too. */
static int read_all(struct arena *arena, const char *path, text_vec *text, struct error *error)
{
    FILE *in = text_equal(path, "-") ? stdin : fopen(path, "re");
    if (!in)
        return fail_errno(error, errno, "cannot read %s", path);
    do {
        text->at = vec_reserve(arena, text->at, text->len, &text->cap, 1);
        size_t end = text->cap > RECORDING_SIZE_LIMIT ? RECORDING_SIZE_LIMIT + 1 : text->cap;
        text->len += fread(text->at + text->len, 1, end - text->len, in);
    } while (text->len == text->cap);
    int result = ferror(in) ? fail_errno(error, errno, "%s: cannot read it", path) : 0;
    if (in != stdin)
        fclose(in);
    return result;
}

static int parse_from(const char *path, struct snapshot *snapshot, const char *text, size_t size,
                      struct error *error)
{
    if (recording_parse(snapshot, text, size, error) == 0)
        return 0;
    error_prefix(error, "%s", text_equal(path, "-") ? "standard input" : path);
    return -1;
}

/* The first recording's size: one line if that holds it and another follows, else all the text. */
static size_t first_size(const char *text, size_t size)
{
    const char *end = size <= RECORDING_SIZE_LIMIT ? memchr(text, '\n', size) : NULL, *last = end;
    while (last && last > text && last[-1] == '\r')
        last--;
    bool has_more = end && end + 1 < text + size && end[1] == '{';
    return has_more && last > text && last[-1] == '}' ? (size_t)(end + 1 - text) : size;
}

/* Where the whole trace starts, after the lines of intervals from -i. 0 for any other text. */
static size_t start_of_whole(const char *text, size_t size)
{
    static const char mark[] = "\"interval\":true";
    size_t start = 0;
    for (size_t line; (line = first_size(text + start, size - start)) < size - start; start += line)
        if (!memmem(text + start, line, mark, strlen(mark)))
            return 0;
    return start && memmem(text + start, size - start, mark, strlen(mark)) ? 0 : start;
}

int recording_load(struct snapshot *snapshot, const char *path, struct error *error)
{
    struct arena arena = {0};
    text_vec text = {0};
    int result = read_all(&arena, path, &text, error);
    if (result == 0) {
        size_t start = start_of_whole(text.at, text.len);
        result = parse_from(path, snapshot, text.at + start, text.len - start, error);
    }
    arena_release(&arena);
    return result;
}

int recording_load_each(const char *path,
                        void (*visit)(struct snapshot *snapshot, bool is_last, void *context),
                        void *context, struct error *error)
{
    struct arena arena = {0};
    text_vec text = {0};
    int result = read_all(&arena, path, &text, error);
    for (size_t done = 0, size; result == 0 && (!done || done < text.len); done += size) {
        struct snapshot snapshot = {0};
        size = first_size(text.at + done, text.len - done);
        result = parse_from(path, &snapshot, text.at + done, size, error);
        if (result == 0)
            visit(&snapshot, done + size == text.len, context);
        snapshot_release(&snapshot);
    }
    arena_release(&arena);
    return result;
}
