/* A tracee is a process that a session follows. Each of its execs starts a new target. */
#pragma once

#include "kernel/holder.h"
#include "trace/archive.h"
#include "trace/left_out.h"
#include "trace/offspring.h"
#include "trace/session.h"

#define TICK_NS (100 * NS_PER_MS)

/* What the tracees of one session share. */
struct tracer {
    struct session_options options;
    struct engine *engine;
    struct holder *holder; /* once a command is launched */
    struct sampler sampler;
    struct watch alarm; /* for the earliest balance_at */
    uint64_t alarm_at;
    struct modules modules;
    struct modes modes;
    struct archive archive;
    struct offspring offspring; /* the descendants and selected processes that are no tracees */
    size_t programs;            /* that have gone live, whatever their number of runtimes */
    struct left_out left_out;
    bool has_unplanned;        /* a program ended while it waited for a file to be planned */
    bool may_unwind;           /* no stack has been unwound in this tick */
    struct error why_untraced; /* why the latest target without probes got none */
};

struct tracee {
    struct tracer *tracer;
    struct process process;
    enum wait_policy policy;
    struct target *target; /* NULL if the program that it runs now could not be probed */
    /* For each of that target's program.guests; NULL where one could not be probed. */
    VEC(struct target *) guests;
    uint64_t target_since;        /* when gctrace first looked at that program */
    uint64_t look_at, look_delay; /* while polling */
    uint64_t check_at;            /* when tracee_verify() is due */
    uint64_t read_limits_at;      /* likewise for tracee_read_surroundings() */
    uint64_t balance_at;          /* and for tracee_balance(), if that is before the next tick */
    bool is_given;                /* by its own pid, or as the command */
    bool was_dormant;             /* and so has no probe in its loader */
    bool named; /* by pid, or descended from one that was: it stays selected whatever it runs */
    bool has_untraced_child;
    bool is_left_out;  /* it is counted among the untraced */
    bool ran_unprobed; /* during the trace, with the code that it has now */
    int forked_from;   /* the process of which it is a new copy, until its exec; or 0 */
    /* The notice that is being handled, if the process was held at it. */
    const struct gct_notice *hold;
    uint64_t noticed_at; /* the earliest change of its code that is not probed yet */

    /* For the list that it is in. */
    struct tracees *tracees;
    struct watch exit;
    char *complaint; /* the latest */
};

/* Call before acting on a notice about it. Afterwards set `hold` to NULL. */
void tracee_begin_notice(struct tracee *tracee, const struct gct_notice *notice);
/* Asks the holder each time, because a hold can reach its deadline at any moment. */
static inline bool tracee_is_held(const struct tracee *tracee)
{
    return tracee->hold && holder_has(tracee->tracer->holder, tracee->hold);
}
/* Starts on the program that the process runs now. */
int tracee_begin_target(struct tracee *tracee, bool just_forked, struct error *error);
/* The same for an exec that ended at this time. */
int tracee_exec(struct tracee *tracee, uint64_t when, struct error *error);
void tracee_end_target(struct tracee *tracee);
/* Probes what it has loaded since. */
int tracee_refresh(struct tracee *tracee, struct error *error);
/* When it began to wait for a file to be planned, after which it needs a refresh; or 0. */
__attribute__((nonnull)) uint64_t tracee_waiting_since(const struct tracee *tracee);
/* Whether it asked for a file to be planned, and has not taken the answer. */
bool tracee_has_asked(const struct tracee *tracee);
/* Whether any of its targets has its probes on this thread. */
bool tracee_is_anchored_to(const struct tracee *tracee, int thread);
/* Checks that its probes are still in the code that it runs. */
int tracee_verify(struct tracee *tracee, struct error *error);
/* Takes its probes out if it is under a debugger, and puts them back if it is no longer. */
int tracee_check_debugger(struct tracee *tracee, struct error *error);
void tracee_read_surroundings(struct tracee *tracee, uint64_t now);
void tracee_balance(struct tracee *tracee);
/* Has the tracer's alarm ring at balance_at, unless it will ring sooner. */
void tracee_set_alarm(const struct tracee *tracee);
/* For a snapshot. */
void tracee_estimate(struct tracee *tracee);
/* Does the periodic work that is due. Call it at every tick. */
int tracee_tick(struct tracee *tracee, uint64_t now, struct error *error);
