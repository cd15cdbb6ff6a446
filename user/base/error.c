#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct error *error, const char *cause)
{
    size_t used = strlen(error->what);
    snprintf(error->what + used, sizeof(error->what) - used, ": %s", cause);
}

void error_set(struct error *error, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->what, sizeof(error->what), format, args);
    va_end(args);
    error->remedy[0] = '\0';
    error->code = code;
    if (code) {
        char cause[128];
        snprintf(cause, sizeof(cause), "%s", strerror(code));
        cause[0] = (char)tolower((unsigned char)cause[0]);
        append_cause(error, cause);
    }
}

void error_advise(struct error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->remedy, sizeof(error->remedy), format, args);
    va_end(args);
}

void error_prefix(struct error *error, const char *format, ...)
{
    char cause[sizeof(error->what)];
    memcpy(cause, error->what, sizeof(cause));
    va_list args;
    va_start(args, format);
    vsnprintf(error->what, sizeof(error->what), format, args);
    va_end(args);
    append_cause(error, cause);
}

const char *error_text(struct arena *arena, const struct error *error)
{
    return arena_printf(arena, "%s%s%s", error->what, *error->remedy ? ": " : "", error->remedy);
}
