/* Asks a sandbox about one file at a time, and checks what it says. */
#pragma once

#include <errno.h>

#include "inspect/protocol.h"

struct inspector;

/* The planner must outlive the inspector. */
struct inspector *inspector_new(const struct planner *planner, struct error *error);
void inspector_free(struct inspector *inspector);

/* The file that a question is about. All that it points at must last until the answer. */
struct inspected {
    int fd;
    const layout *parts;
    int root;                  /* the target's root directory, or -1 */
    struct debug_trail *trail; /* gets the places where debug files were looked for */
    /* A file can take over the child and forge answers, so each owner gets a new child. */
    const char *owner;
};

/* Fails only if no child can be started. */
int inspector_ask(struct inspector *inspector, const struct inspected *file,
                  const struct plan_question *question, struct error *error);
/* Readable when inspector_poll() has work. */
int inspector_fd(const struct inspector *inspector);
void inspector_wait(const struct inspector *inspector);

/* The code of a refusal when the file has made the child fail, or its answer fail the checks. */
#define PARSER_FAILED ENOEXEC

/*
 * False if there is no answer yet. Otherwise it fills a zeroed answer, and says whether a debug
 * file was handed over for it.
 */
bool inspector_poll(struct inspector *inspector, struct inspection *answer, bool *saw_debug_file);
/* Ends the child to free its memory. Call it only while no question is under way. */
void inspector_rest(struct inspector *inspector);
