/* The plans of each file, made once for all the processes that map it. */
#pragma once

#include <sys/stat.h>

#include "plan/planner.h"
#include "proc/mappings.h"

/* What is known about one file, for all the processes that map it. */
struct module {
    struct arena arena;
    struct stat identity;
    /* Set if a debug file was used. Others may not get its plans, as one could be forged. */
    const char *origin;
    struct elf_file *file; /* open while it has plans */
    const struct profile *profile;
    struct plan *loader;
    size_t users; /* surveys that point at it */
    uint64_t last_seen;
    VEC(struct variant) variants;
};

struct modules {
    struct arena arena;
    struct planner *planner;
    VEC(struct module *) known;
};

/* A file's plan depends on what the files before it left to be found. */
struct variant {
    bool with_profile;
    uint64_t wanted_before, wanted_after;
    struct plan *plan; /* NULL if it has nothing to show */
};

/* One look at a file. The binary is parsed only if the module does not have the answers yet. */
struct visit {
    int fd;
    const struct mapping *mapping;
    struct debug_search search;
    struct error *error;
    struct module *module;
    struct binary binary;
};

void modules_release(struct modules *modules);
/* Forgets the files that no process has used for a while. */
void modules_expire(struct modules *modules, uint64_t now);

/* Sets visit->module, given the members above it. End the visit after a failure too. */
int visit_begin(struct modules *modules, struct visit *visit);
/* The plan of the module's profile, if asked for, and of the functions that have their bit set. */
const struct variant *visit_plan(struct modules *modules, struct visit *visit, bool with_profile,
                                 uint64_t functions);
/* Closes the descriptor. */
void visit_end(struct visit *visit);
