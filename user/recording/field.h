/*
 * Typed reading of a JSON document, with errors that name the field. The first mistake is kept and
 * later reads yield zeros, so a caller reads everything and tests `failed` once.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"

struct field_reader {
    struct arena *arena; /* receives the strings that are read */
    struct arena scratch;
    struct error *error;
    bool failed;
    bool is_interval; /* the document is a difference of two readings */
};

/* A place in the document. It refers to its parent, which must outlive it. */
struct field {
    struct field_reader *reader;
    json_t *json; /* NULL if the document lacks it */
    const struct field *parent;
    const char *key; /* NULL in an array */
    size_t index;
};

/* Records that the field, which is the subject of the message, is wrong. */
PRINTF(2, 3) void field_reject(struct field field, const char *format, ...);

struct field field_member(const struct field *object, const char *key);
struct field field_element(const struct field *array, size_t index);
/* True if it is there and not null. */
bool field_given(struct field field);

size_t field_length(struct field array);
/* Takes an integer, or the string of digits that stands for one above INT64_MAX. */
uint64_t field_count(struct field field);
int field_integer(struct field field, int least, int most);
double field_share(struct field field);
bool field_bool(struct field field);
/* Returns "" after a mistake. */
const char *field_string(struct field field);
