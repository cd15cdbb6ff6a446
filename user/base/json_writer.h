/*
 * JSON that is written as a stream, for documents too large to build in memory first. Jansson
 * spells the strings and fractions. Write errors stay in the stream.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* From the most white space to the least. */
enum json_spacing {
    SPACING_WIDE,  /* a line for each value, and a space after each colon */
    SPACING_LINES, /* a line for each value */
    SPACING_NONE,
};

/* An open object or array. Set the first two members for the document itself, and zero the rest. */
struct json_writer {
    FILE *out;
    enum json_spacing spacing;
    int depth;
    char closer;
    size_t len; /* of values so far */
};

/*
 * Each writes the next value. The key is NULL outside an object. An inner object or array has no
 * more white space than the outer one, and is closed before that goes on.
 */
struct json_writer write_object(struct json_writer *outer, const char *key,
                                enum json_spacing spacing);
struct json_writer write_array(struct json_writer *outer, const char *key,
                               enum json_spacing spacing);
void write_end(const struct json_writer *inner);

void write_null(struct json_writer *writer, const char *key);
void write_bool(struct json_writer *writer, const char *key, bool value);
void write_integer(struct json_writer *writer, const char *key, int64_t value);
/* Many parsers' integers are signed, so one above INT64_MAX becomes a string of digits. */
void write_count(struct json_writer *writer, const char *key, uint64_t value);
/* What is not finite becomes null. */
void write_real(struct json_writer *writer, const char *key, double value);
void write_text(struct json_writer *writer, const char *key, const char *text);

/* Writes any bytes as a JSON string, and NULL as null. */
void quote_json(FILE *out, const char *text);
