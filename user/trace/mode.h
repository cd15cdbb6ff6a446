/*
 * A mode is an optional part of a trace, such as --alloc: its own BPF object, its own state, and
 * its own section of the snapshot. Each is one file.
 */
#pragma once

#include "base/loop.h"
#include "model/snapshot.h"
#include "trace/batches.h"

struct event_options {
    uint64_t min_pause_ns;
    pause_handler *on_pause; /* may be NULL */
    void *context;
};

struct mode_host {
    struct engine *engine;
    struct loop *loop;
    struct planner *planner;
    struct event_options events;
};

/* All but open and close may be NULL. */
struct mode {
    enum trace_mode id;
    /* Returns the mode's state, or NULL after an error. */
    void *(*open)(const struct mode_host *host, struct error *error);
    void (*close)(void *state);

    /*
     * The target's probes are in place but not live yet. After an error, tracing goes on and the
     * message is listed as missing under the option's name.
     */
    int (*begin)(void *state, const struct target *target, const struct process *process,
                 struct error *error);
    /* Adds to the row of a target whose begin() succeeded, also after it has exited. */
    void (*collect)(void *state, const struct target *target, struct arena *arena,
                    struct process_stats *stats);
    /* Such a target is about to be freed. */
    void (*forget)(void *state, const struct target *target);
};

extern const struct mode allocations_mode, types_mode, stacks_mode, samples_mode, events_mode;
