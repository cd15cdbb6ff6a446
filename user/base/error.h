/* What failed and what to do about it. Library code fills one in; only cli/ prints it. */
#pragma once

#include "base/arena.h"

struct error {
    char what[1024];
    char remedy[1024]; /* empty if there is nothing to suggest */
    int code;          /* an errno value, or 0 */
};

PRINTF(3, 4) void error_set(struct error *error, int code, const char *format, ...);
PRINTF(2, 3) void error_advise(struct error *error, const char *format, ...);
/* Puts "context: " before the message. */
PRINTF(2, 3) void error_prefix(struct error *error, const char *format, ...);
/* The message and its remedy on one line. */
const char *error_text(struct arena *arena, const struct error *error);

/* Each of these is -1, so that a function can fail with one return statement. */
#define fail(error, ...) (error_set(error, 0, __VA_ARGS__), -1)
/* Appends the text of the errno value to the message. */
#define fail_errno(error, code, ...) (error_set(error, code, __VA_ARGS__), -1)
/* Adds the remedy to an error that is already set. */
#define advise(error, ...) (error_advise(error, __VA_ARGS__), -1)
