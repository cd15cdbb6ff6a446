/* A trace: the processes that it follows through fork, exec and exit, and their numbers. */
#pragma once

#include "base/loop.h"
#include "model/snapshot.h"
#include "modes/mode.h"
#include "proc/selectors.h"
#include "trace/target.h"

struct session_options {
    enum link_type link;
    struct engine_limits limits;
    struct budget_terms budget;
    struct event_options events;
    bool full_command;    /* secrets in commands are not masked */
    bool gives_no_advice; /* so limits and settings are not read */
    bool follow;          /* children are traced too */
    int first_pid; /* one that will be added, and can be planned while the kernel loads; or 0 */
    const struct selectors *selectors; /* of more processes, now and later; or NULL */

    /* Called when a target's probes have gone live. May be NULL. */
    void (*on_tracing)(void *context, const struct target *target);
    /* Called when a process that was accepted earlier cannot be probed after all. */
    void (*on_failure)(void *context, const struct error *error);
    /* Called once for a file that makes the parser fail. May be NULL. */
    void (*on_parser_failure)(void *context, const struct error *error);
    /* If set, a target that has ended is handed over here, and leaves the snapshots. */
    void (*on_retire)(void *context, const struct process_stats *process);
    void *context;
};

struct session;

/* The loop, the planner and the selectors must outlive the session. */
struct session *session_open(struct loop *loop, struct planner *planner,
                             const struct session_options *options, struct error *error);
void session_free(struct session *session);

/*
 * With `follow`, this adds the children that the process already has. WAIT_HELD is for a child of
 * gctrace that is about to exec.
 */
int session_add(struct session *session, int pid, enum wait_policy policy, struct error *error);
/* Whether any of its processes is still running. */
bool session_is_active(const struct session *session);
/* Whether any process is waiting for a file to be planned. Running the loop advances that. */
bool session_is_planning(const struct session *session);
/* Stops counting and lets all processes go. Snapshots can still be taken. */
void session_stop(struct session *session);

/* The targets that have ever gone live, but for guests. */
size_t session_count_targets(const struct session *session);
/* Says why no target has gone live. Returns -1. */
int session_explain(const struct session *session, struct error *error);
/* Fills an empty snapshot. */
void session_snapshot(struct session *session, struct snapshot *snapshot);
/* The labels of the running targets, without a snapshot. Valid until the loop runs again. */
labels_vec session_labels(const struct session *session, struct arena *arena);
