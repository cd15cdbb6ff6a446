#include "base/json_writer.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"

/* Takes the value over. Jansson fails to make one only when memory runs out. */
static void dump(FILE *out, json_t *value)
{
    if (!value)
        abort();
    json_dumpf(value, out, JSON_ENCODE_ANY);
    json_decref(value);
}

void quote_json(FILE *out, const char *text)
{
    struct arena arena = {0};
    dump(out, text ? json_string(text_valid(&arena, text)) : json_null());
    arena_release(&arena);
}

static void new_line(const struct json_writer *writer, int depth)
{
    if (writer->spacing != SPACING_NONE)
        fprintf(writer->out, "\n%*s", 2 * depth, "");
}

/* Writes what goes before a value, and returns the stream. */
static FILE *begin_value(struct json_writer *writer, const char *key)
{
    if (writer->len++)
        fputc(',', writer->out);
    if (writer->depth)
        new_line(writer, writer->depth);
    if (key) {
        quote_json(writer->out, key);
        fputs(writer->spacing == SPACING_WIDE ? ": " : ":", writer->out);
    }
    return writer->out;
}

static struct json_writer begin_inner(struct json_writer *outer, const char *key,
                                      enum json_spacing spacing, const char brackets[2])
{
    fputc(brackets[0], begin_value(outer, key));
    return (struct json_writer){.out = outer->out,
                                .spacing = spacing > outer->spacing ? spacing : outer->spacing,
                                .depth = outer->depth + 1,
                                .closer = brackets[1]};
}

struct json_writer write_object(struct json_writer *outer, const char *key,
                                enum json_spacing spacing)
{
    return begin_inner(outer, key, spacing, "{}");
}

struct json_writer write_array(struct json_writer *outer, const char *key,
                               enum json_spacing spacing)
{
    return begin_inner(outer, key, spacing, "[]");
}

void write_end(const struct json_writer *inner)
{
    if (inner->len)
        new_line(inner, inner->depth - 1);
    fputc(inner->closer, inner->out);
}

void write_null(struct json_writer *writer, const char *key)
{
    fputs("null", begin_value(writer, key));
}

void write_bool(struct json_writer *writer, const char *key, bool value)
{
    fputs(value ? "true" : "false", begin_value(writer, key));
}

void write_integer(struct json_writer *writer, const char *key, int64_t value)
{
    fprintf(begin_value(writer, key), "%" PRId64, value);
}

void write_count(struct json_writer *writer, const char *key, uint64_t value)
{
    fprintf(begin_value(writer, key), value > INT64_MAX ? "\"%" PRIu64 "\"" : "%" PRIu64, value);
}

void write_real(struct json_writer *writer, const char *key, double value)
{
    dump(begin_value(writer, key), isfinite(value) ? json_real(value) : json_null());
}

void write_text(struct json_writer *writer, const char *key, const char *text)
{
    quote_json(begin_value(writer, key), text);
}
