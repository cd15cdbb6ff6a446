/* One process that a session follows, across its program images. */
#pragma once

#include "kernel/holder.h"
#include "trace/archive.h"
#include "trace/session.h"

/* What the subjects of one session share. */
struct tracer {
    struct session_options options;
    struct engine *engine;
    struct holder *holder; /* once a command is launched */
    struct modules modules;
    struct modes modes;
    struct archive archive;
    struct error disappointment; /* why the latest image that had nothing to probe had nothing */
};

struct subject {
    struct tracer *tracer;
    struct process process;
    enum patience patience;
    struct target *target;        /* its current image; NULL if that could not be probed */
    uint64_t image_since;         /* when gctrace first looked at that image */
    uint64_t look_at, look_delay; /* while polling */
    uint64_t check_at;            /* when subject_verify() is due */
    bool has_untraced_child;
    bool held;         /* at the notice that is being handled */
    bool ran_unprobed; /* during the trace, with the code that it has now */
};

/* Starts on the image that the process runs now. */
int subject_begin_image(struct subject *subject, bool just_forked, struct error *error);
/* The same for an exec that ended at this time. */
int subject_exec(struct subject *subject, uint64_t when, struct error *error);
void subject_end_image(struct subject *subject);
/* Probes what it has loaded since. */
int subject_refresh(struct subject *subject, struct error *error);
/* Since when it has needed a refresh once a file is planned; or 0. */
uint64_t subject_waiting_since(const struct subject *subject);
/* Checks that its probes are still in the code that it runs. */
int subject_verify(struct subject *subject, struct error *error);
void subject_balance(struct subject *subject);
/* All that is due from time to time. */
int subject_tick(struct subject *subject, uint64_t now, struct error *error);
