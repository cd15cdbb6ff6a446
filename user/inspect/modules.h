/* A module is a program or library file. Its plans are made once for all processes that map it. */
#pragma once

#include <sys/stat.h>

#include "inspect/inspector.h"

/* The answer to one kind of question. */
struct module_plan {
    bool with_profile;
    uint64_t functions_before, functions_after;
    struct plan *plan; /* NULL if it has nothing to show */
};

struct module {
    struct arena arena;
    struct stat status;
    /* Set if a debug file, which may be forged, was read: only this root and path get the plans. */
    const char *origin;
    struct debug_trail trail; /* the plans suit a process only if debug_trail_holds() for it */
    int fd;                   /* open while it has plans, or is being asked about */
    layout parts;

    bool is_identified; /* the next two are known */
    struct identity identity;
    struct plan *loader;
    bool may_fit; /* --runtime's rules have not been tried on it */
    VEC(struct module_plan) plans;
    string_vec libraries;  /* their paths, if a question asked for them */
    struct error *refusal; /* why it gets no more plans, or NULL */

    size_t users; /* references from a struct program, or from the inquiry */
    uint64_t expires;
};

struct modules {
    struct arena arena;
    const struct planner *planner;
    struct inspector *inspector;
    VEC(struct module *) known;
    struct inquiry *inquiry; /* the one question under way, or NULL */
    /* Called once for a file that makes the parser fail. May be NULL. */
    void (*on_parser_failure)(void *context, const struct error *error);
    void *context;
};

/* Call modules_release() even if this fails. */
int modules_init(struct modules *modules, const struct planner *planner, struct error *error);
void modules_release(struct modules *modules);
/* Forgets the files that no process has used for a while. */
void modules_expire(struct modules *modules, uint64_t now);

/* The module of an open file, which may be a new one. `root` is the target's, or -1. */
struct module *modules_find(struct modules *modules, int fd, int root, const char *path,
                            struct error *error);
/* NULL if the module does not have the answer. */
const struct module_plan *module_plan(const struct module *module,
                                      const struct plan_question *question);

/* Asks the sandbox, without waiting. No inquiry may be under way. It copies the descriptors. */
int modules_ask(struct modules *modules, struct module *module, int fd, int root,
                const struct plan_question *question, struct error *error);
/* Readable when modules_poll() has work. */
int modules_fd(const struct modules *modules);
/* Advances the inquiry without blocking. Once it is over, its module has the plan or a refusal. */
void modules_poll(struct modules *modules);
/*
 * Blocks until the inquiry is over, and says whether it is. Gives up when gctrace must end, or when
 * the inquiry is older than the limit, so a stuck inquiry costs that time only once.
 */
bool modules_wait(struct modules *modules, uint64_t limit_ns);
/* Ends an idle sandbox to free its memory. Call it when no question is likely to follow soon. */
void modules_rest(struct modules *modules);
