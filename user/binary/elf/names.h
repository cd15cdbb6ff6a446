/*
 * Symbol names: mangling, compiler suffixes, and what counts as a match for a name that people
 * write.
 */
#pragma once

#include "base/arena.h"

enum name_match {
    NAME_DIFFERS,
    NAME_STARTS_WITH, /* collect_*, for collect_12 */
    NAME_ENDS_WITH,   /* Gcx.sweep, for core.internal.gc.impl.conservative.gc.Gcx.sweep */
    NAME_EQUALS,
};

/* Parameter lists count only if the wanted name has one. Pieces (.cold, .part) match nothing. */
enum name_match name_match(const char *symbol, const char *wanted);
/* A compiler's copy that may take other arguments than the source says. */
bool name_is_clone(const char *symbol);
/* A stretch of text that every matching symbol contains. */
char *name_stem(struct arena *arena, const char *wanted);
/* Without parameters and suffixes. */
char *name_demangle(struct arena *arena, const char *symbol);
