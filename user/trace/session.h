/* A trace: the processes that it follows through exec and exit, and their numbers. */
#pragma once

#include "base/loop.h"
#include "model/snapshot.h"
#include "trace/target.h"

struct session_options {
    enum link_type link;
    struct engine_limits limits;
    double max_overhead; /* a share of the time, or infinite */
    /* Called when a target's probes have gone live. */
    void (*on_tracing)(void *context, const struct target *target);
    /* Called when a process that was accepted earlier cannot be probed after all. */
    void (*on_failure)(void *context, const struct error *error);
    void *context;
};

enum patience {
    MUST_MATCH_NOW, /* it is an error if there is nothing to probe */
    WAIT_RUNNING,   /* probe whatever it loads later, as soon as possible */
    WAIT_STOPPED,   /* for our own child: stop it while it is probed, so that nothing is missed */
};

struct session;

/* The loop and the planner must outlive the session. */
struct session *session_open(struct loop *loop, struct planner *planner,
                             const struct session_options *options, struct error *error);
void session_free(struct session *session);

int session_add(struct session *session, int pid, enum patience patience, struct error *error);
/* Whether any of its processes is still running. */
bool session_is_active(const struct session *session);
/* Stops counting and lets all processes go. Snapshots can still be taken. */
void session_stop(struct session *session);

/* Fills an empty snapshot. Fails, saying why, if no process ever had anything to probe. */
int session_snapshot(struct session *session, struct snapshot *snapshot, struct error *error);
size_t session_count_targets(const struct session *session);
