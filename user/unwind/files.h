/*
 * The files of one process, and the sandbox that parses them. Nothing here reads a file.
 *
 * If the sandbox fails, the file that it was asked about is given up, and the next question starts
 * a new sandbox. The process chose all of these files, so they can safely share a sandbox.
 */
#pragma once

#include "proc/mappings.h"
#include "sandbox/sandbox.h"
#include "unwind/answers.h"

struct mapped_file {
    struct mapping mapping; /* the first that was seen */
    size_t number;
    int fd;              /* negative if it could not be opened, or has been given up */
    const char *failure; /* why it was given up, or NULL */
    unsigned sent_to;    /* the generation of the sandbox that has the descriptor */
    size_t answered;     /* bytes */
};

struct files {
    struct arena arena; /* owns the answers too */
    struct sandbox *sandbox;
    unsigned generation; /* from 1 */
    struct debug_search search;
    VEC(struct mapped_file *) all;
};

struct files *files_new(const struct process *process, const string_vec *debug_directories,
                        struct error *error);
void files_free(struct files *files);

/* Opens the file of a mapping, unless it is known. */
struct mapped_file *files_add(struct files *files, const struct process *process,
                              const struct mapping *mapping);

#define MAX_ADDRESSES 256 /* in one call of files_ask() */

/* Gives an answer for each address in this mapping of the file, whatever becomes of the sandbox. */
void files_ask(struct files *files, struct mapped_file *file, const struct mapping *mapping,
               enum question question, const u64_vec *addresses, void **answers);
