/* Which package a file came from, by the dpkg database in a target's root. */
#pragma once

#include "base/arena.h"

/* A search gives up beyond these. */
#define PACKAGES_MAX 20000
#define PACKAGES_MAX_BYTES ((size_t)128 << 20)

/* Both are NULL if it is not known. Each has only the characters that Debian allows in a name. */
struct package {
    const char *name, *source;
};

struct package package_of(struct arena *arena, int root, const char *path);
/* The package's source package, from the text of dpkg's `status`. NULL if the name is invalid. */
const char *package_source(struct arena *arena, const char *status, const char *name);
