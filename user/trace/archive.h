/* The targets that have gone live, in that order. An ended one is reduced to its numbers. */
#pragma once

#include "modes/modes.h"
#include "trace/target.h"

struct archive {
    struct arena arena;
    struct engine *engine;
    const struct modes *modes;
    /* If set, an ended target's numbers go here and are forgotten. */
    void (*on_retire)(void *context, const struct process_stats *process);
    void *context;
    VEC(struct archive_entry) entries;
    size_t total;               /* ever added */
    uint64_t began, began_unix; /* of the first */
};

/* Takes the target over. */
void archive_add(struct archive *archive, struct target *target);
void archive_release(struct archive *archive);

/* Frees the ended targets. That reads every cell, so it is best done for several at once. */
void archive_sweep(struct archive *archive);
/* Sweeps, and appends a row for each entry that is left. */
void archive_snapshot(struct archive *archive, struct snapshot *snapshot, uint64_t now);
/* The labels of the targets that are not frozen yet. The strings stay the archive's. */
labels_vec archive_labels(const struct archive *archive, struct arena *arena);

/* The latest target with this pid that is neither frozen nor a guest, or NULL. */
struct target *archive_find(const struct archive *archive, int pid);
/* Calls target_note_thread_exit() on the target that archive_find() gives, and on its guests. */
void archive_note_thread_exit(const struct archive *archive, int pid, int thread);
