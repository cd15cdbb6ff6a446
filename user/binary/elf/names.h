/* Symbol names: mangling, compiler suffixes, and matching them to the names that people write. */
#pragma once

#include "base/arena.h"

/* The suffix of the part that GCC splits off a function, to inline the rest into its callers. */
#define NAME_PART ".part"

enum name_match {
    NAME_DIFFERS,
    NAME_STARTS_WITH, /* collect_*, for collect_12 */
    NAME_ENDS_WITH,   /* Gcx.sweep, for core.internal.gc.impl.conservative.gc.Gcx.sweep */
    NAME_EQUALS,
};

/* Parameters and NAME_PART count only if the wanted name has them. A .cold piece never matches. */
enum name_match name_match(const char *symbol, const char *wanted);
/* A compiler's copy that may take other arguments than the source says. */
bool name_is_clone(const char *symbol);
/* A stretch of text that every matching symbol contains. */
char *name_stem(struct arena *arena, const char *wanted);
/* The demangled name, without its parameters and compiler suffixes. */
char *name_demangle(struct arena *arena, const char *symbol);
