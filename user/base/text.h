/* Small string helpers, and the handling of text that a target controls. */
#pragma once

#include "base/arena.h"

/* Equality and order in which NULL is a value, and comes first. */
bool text_equal(const char *a, const char *b);
int text_order(const char *a, const char *b);
bool text_is_among(const char *text, const string_vec *texts);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Like text_ends(), but ignores case. */
bool text_has_extension(const char *path, const char *extension);
const char *text_basename(const char *path);
char *text_join(struct arena *arena, const string_vec *parts, const char *separator);

/*
 * Returns valid UTF-8 that is safe in a terminal: control characters, direction overrides and
 * invalid bytes become \xNN. Applying it twice changes nothing more.
 */
char *text_printable(struct arena *arena, const char *text);
/* Returns valid UTF-8 in which only invalid bytes have become \xNN. */
char *text_valid(struct arena *arena, const char *text);

/* Terminal columns that printable text takes, whatever the locale. */
size_t text_width(const char *text);
/* Cuts printable text to the width, ending it with "..." if anything was lost. */
char *text_fit(struct arena *arena, const char *text, size_t width);
/* The same with the "..." in the middle, for a command, whose end says as much as its start. */
char *text_fit_middle(struct arena *arena, const char *text, size_t width);
