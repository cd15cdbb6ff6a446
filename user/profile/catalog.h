/* The profiles that a run chooses from: the user's files first, then the embedded ones. */
#pragma once

#include "profile/profile.h"

struct catalog {
    struct arena arena;
    VEC(struct profile *) profiles;
    bool forced; /* the user named the one profile that is left */
};

/* A file replaces the embedded profile of the same name. With `only`, just that profile is kept. */
int catalog_load(struct catalog *catalog, const string_vec *files, const char *only,
                 struct error *error);
void catalog_release(struct catalog *catalog);

/* "cpython, d, ..." */
const char *catalog_names(struct arena *arena, const struct catalog *catalog);

/* Never NULL: a runtime without a profile has no hints. */
const struct hints *catalog_hints(const struct catalog *catalog, const char *runtime);
