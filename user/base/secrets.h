/* Keeps passwords and tokens out of the command lines that gctrace shows and stores. */
#pragma once

#include "base/arena.h"

#define SECRET_MASK "***"
/* Of a longer text, only this much is returned. */
#define SECRETS_MAX_TEXT 16384

/*
 * Masks the values of options and variables whose names suggest a secret, and passwords in URLs.
 * The text is read as a shell would split it. To mask it again changes nothing.
 */
char *secrets_mask(struct arena *arena, const char *text);
/* The same for NUL-terminated arguments, whose values can have spaces. Joins them with spaces. */
char *secrets_mask_arguments(struct arena *arena, const char *arguments, size_t size);
