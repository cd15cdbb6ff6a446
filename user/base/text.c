#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

bool text_equal(const char *a, const char *b)
{
    return text_order(a, b) == 0;
}

int text_order(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}

bool text_is_among(const char *text, const string_vec *texts)
{
    vec_each(other, texts)
        if (text_equal(*other, text))
            return true;
    return false;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), own = strlen(extension);
    return length >= own && strcasecmp(path + length - own, extension) == 0;
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *text_join(struct arena *arena, const string_vec *parts, const char *separator)
{
    size_t size = 1;
    vec_each(part, parts)
        size += strlen(*part) + strlen(separator);
    char *joined = arena_alloc(arena, size, 1);
    char *end = joined;
    vec_each(part, parts)
        end = stpcpy(stpcpy(end, part == parts->at ? "" : separator), *part);
    return joined;
}

/* Returns the length of the UTF-8 sequence at text, or 0 if it is not valid. */
static size_t decode(const char *text, ucs4_t *code)
{
    int length = u8_strmbtouc(code, (const uint8_t *)text);
    return length < 0 ? 0 : (size_t)length;
}

static bool is_control(ucs4_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *escape(struct arena *arena, const char *text, bool controls)
{
    char *escaped = arena_alloc(arena, strlen(text) + 1, 4);
    char *end = escaped;
    while (*text) {
        ucs4_t code;
        size_t length = decode(text, &code);
        if (!length || (controls && is_control(code))) {
            end += sprintf(end, "\\x%02x", (unsigned char)*text++);
        } else {
            end = mempcpy(end, text, length);
            text += length;
        }
    }
    return escaped;
}

char *text_printable(struct arena *arena, const char *text)
{
    return escape(arena, text, true);
}

char *text_valid(struct arena *arena, const char *text)
{
    return escape(arena, text, false);
}

/* Steps over one character and returns its columns. What is not printable counts as one. */
static size_t advance(const char **text)
{
    ucs4_t code;
    size_t length = decode(*text, &code);
    *text += length ?: 1;
    int width = length ? uc_width(code, "UTF-8") : -1;
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += advance(&text);
    return width;
}

char *text_fit(struct arena *arena, const char *text, size_t width)
{
    if (text_width(text) <= width)
        return arena_strdup(arena, text);
    const char *end = text, *next = text;
    for (size_t used = strlen("...") + advance(&next); used <= width; used += advance(&next))
        end = next;
    return arena_printf(arena, "%.*s...", (int)(end - text), text);
}

char *text_fit_middle(struct arena *arena, const char *text, size_t width)
{
    size_t left = text_width(text);
    if (left <= width)
        return arena_strdup(arena, text);
    const char *start = text_fit(arena, text, width / 2 + 1), *end = text;
    while (*end && text_width(start) + left > width)
        left -= advance(&end);
    return arena_printf(arena, "%s%s", start, end);
}
