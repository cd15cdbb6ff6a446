/* The files of one process with their plans, and the scan that decides which plan each gets. */
#pragma once

#include "inspect/modules.h"
#include "proc/mappings.h"

/* A module where one process has it, and the plan that it gets there. */
struct mapped_module {
    struct module *module;
    const struct plan *plan;
    struct mapping mapping; /* zero for a file that was named, not mapped */
};

typedef VEC(struct mapped_module) mapped_vec;

/* A further runtime of the process, such as a JVM that Python hosts. */
struct guest {
    const struct profile *profile;
    mapped_vec mapped;
};

struct program {
    struct arena arena;
    struct modules *modules;
    const struct profile *profile; /* the first runtime, or the first that can be probed */
    uint64_t functions_wanted;     /* a bit for each named function that no file has had yet */
    mapped_vec mapped;             /* all that have a plan, but for the guests' */
    VEC(struct guest) guests;
    struct mapped_module loader;
    bool only_identifies; /* the scan stops at the first runtime, and makes no plan */
    bool has_fallback, takes_fallback;
    mapping_vec seen;     /* the first mapping of each file, without its path */
    string_vec threads;   /* the names in a rule's needed_with_thread that its threads have had */
    struct error skipped; /* why the first file that could not be examined was passed over */

    uint64_t waiting_since;     /* for an answer or for its turn to ask; 0 if it is not waiting */
    struct mapped_module asked; /* the file that the sandbox was asked about; or zero */
};

void program_init(struct program *program, struct modules *modules);
void program_release(struct program *program);
/*
 * Scans the files that the process has mapped since the last call. It waits for each plan up to the
 * limit, which may be 0; see modules_wait(). If a plan has not come by then, it sets waiting_since
 * and returns. Call it again when the modules' inquiry is over.
 */
int program_scan(struct program *program, const struct process *process, uint64_t limit_ns,
                 struct error *error);
/* Scans a file that is not running, and the libraries that it needs. */
int program_scan_file(struct program *program, const char *path, struct error *error);

/* Gives `program` the guest's profile and files. Call it again when the guest may have more. */
void program_take_guest(struct program *program, const struct guest *guest);

/* Whether a runtime and every named function were found. More runtimes may still be loaded. */
bool program_is_complete(const struct program *program);
bool program_has_sites(const struct program *program);
/* Says what was looked for, or why what was found cannot be probed. Returns -1. */
int program_explain(const struct program *program, struct error *error);
/* "cpython", or "cpython and hotspot"; NULL if it has no runtime. */
const char *program_runtimes(struct arena *arena, const struct program *program);
/* All the plans' results, and one for each named function that no file had. */
result_vec program_results(struct arena *arena, const struct program *program);
/* Call it now and then: some missing rules matter only if the process has a certain thread. */
void program_read_threads(struct program *program, const struct process *process);
