/*
 * What the modes that look inside a collector know of particular runtimes, beyond their profiles.
 * The planner and the modes ask here, and never which runtime it is.
 */
#pragma once

#include "gctrace/modes.h"
#include "profile/profile.h"

struct elf_file;

/* The BPF object that gets the hits of a mode's `routine` rules. See gctrace/routines.h. */
struct routines {
    const void *(*object)(size_t *size);
    const char *const *names; /* as profiles give them, in the object's order */
    size_t count;
    const char *absent; /* why a process that has none of their sites is not covered */
    /*
     * Called when a file that has such sites is planned; either may be NULL. The first gets the
     * plan's labels, and fails if the object would misread this build. The second gives an address
     * that the object needs.
     */
    int (*check)(struct elf_file *file, const string_vec *labels, struct error *error);
    int (*examine)(struct elf_file *file, uint64_t *address, struct error *error);
};

/* NULL for a mode that takes no routines. */
const struct routines *routines_of(enum trace_mode mode);
/* Fails, with its line, if the profile names a routine that does not exist. */
int routines_check(const struct profile *profile, struct error *error);
