/*
 * A target is one program as one process runs it, with its probes and its numbers. An exec ends a
 * target and starts another. Each further runtime in the program, a guest, is a target of its own.
 */
#pragma once

#include "inspect/program.h"
#include "kernel/anchor.h"
#include "kernel/sampler.h"
#include "model/snapshot.h"
#include "modes/modes.h"
#include "proc/home.h"
#include "sampling/budget.h"
#include "trace/debugger.h"
#include "trace/earlier_pause.h"
#include "trace/own_count.h"
#include "trace/startup.h"
#include "trace/surroundings.h"

/* What to do about a process that has nothing to probe yet. */
enum wait_policy {
    WAIT_NEVER,   /* that is an error */
    WAIT_RUNNING, /* probe whatever it loads later, as soon as its loader says so */
    WAIT_HELD,    /* for what we launched: hold it meanwhile, so that nothing is missed */
    WAIT_POLLING, /* look again now and then; until it has a runtime, nothing in it is touched */
};

#define SITE_GATES (GCT_HOT_GATE + 1)

struct target {
    struct arena arena;
    struct engine *engine;
    struct sampler *sampler;
    const struct modes *modes;
    int pid;
    bool is_guest;
    bool is_late;          /* it started during the trace, and ran before it was probed */
    bool fleeting;         /* replaced by an exec before any probe fired */
    bool has_full_command; /* with its secrets */
    const char *name, *command;
    struct home home;
    struct program program;
    struct gct_target *shared; /* claimed when it first needs a probe */
    uint64_t began, ended;     /* being traced, on the monotonic clock; 0 until then */
    uint64_t began_unix;

    probes_vec probes[SITE_GATES]; /* one set for each of program.mapped; NULL if it has no sites */
    struct probes *loader;
    struct startup startup;
    struct anchor anchor;
    struct debugger_watch debugger;
    uint64_t suspended_at, suspended_ns; /* suspended_ns leaves out the suspension under way */
    bool is_suspended;                   /* its probes are out, because it is being debugged */

    bool is_dormant;         /* it is one of a crowd, and gets no probes until it is seen at work */
    bool is_waking;          /* that has happened, and it waits for its turn */
    bool is_sighting_pause;  /* the sampler has found one that no probe saw, and not its end */
    uint64_t dormant_cpu_ns; /* its CPU time when it was last known to have been idle */
    struct budget budget;
    struct unseen *unseen;   /* from when the budget first shuts a gate; see target_unseen.h */
    struct watch_post *post; /* likewise; see target_lookout.h */
    open_pause_vec last_open_pauses; /* that only the sampler knew of, when it ended */

    struct own_count own_count;
    struct surroundings surroundings;
    heap_history heap_history;
    gap_vec gaps;
    uint64_t unprobed_ns; /* as in struct process_stats */
    struct earlier_pause earlier_pause;
};

struct target *target_new(struct engine *engine, struct modules *modules, int pid,
                          bool has_full_command);
void target_free(struct target *target);

/*
 * Moves the probes to a live thread if theirs has exited, and probes what the process has mapped
 * since the last call, unless target->startup says that it is too early. From then on a notice
 * follows whenever it loads a library. With WAIT_NEVER and WAIT_POLLING, that holds only for a
 * process that has something to probe already. It can also return with
 * program.waiting_since set, and must then be called again when the modules' inquiry is over.
 */
int target_refresh(struct target *target, const struct process *process, enum wait_policy policy,
                   struct error *error);
/* The same for a guest's target, which has no files but those that its host has found for it. */
int target_refresh_guest(struct target *target, const struct guest *guest,
                         const struct process *process, enum wait_policy policy,
                         struct error *error);
/* Fails if the process has moved or changed probed code. Puts back probes that have vanished. */
int target_verify(struct target *target, const struct process *process, struct error *error);
/*
 * With WAIT_POLLING, a target has no probes while its process is under a debugger. Call this after
 * a GCT_NOTICE_SEIZED, and at every tick while it is suspended.
 */
int target_check_debugger(struct target *target, const struct process *process,
                          struct error *error);
bool target_may_move_code(const struct target *target);
void target_go_live(struct target *target, const struct process *process,
                    struct budget_terms budget, struct sampler *sampler);
/* Reads the runtime's own count of collections, if it is live. */
void target_check_count(struct target *target, const struct process *process);
/* Reads its limits, if it is live. */
void target_read_surroundings(struct target *target, const struct process *process);
/* Takes the breakpoints out of children that it has forked. */
void target_release_children(struct target *target, const struct process *process);
/*
 * Records what the exit of a thread did to the counts, once a refresh has had its chance to move
 * the probes. The target may have ended since.
 */
void target_note_thread_exit(struct target *target, int thread);
/* Copies both texts. Only the first reason for each name is kept. */
void target_add_gap(struct target *target, unsigned lacks, const char *name, const char *reason);
void target_drop_gap(struct target *target, const char *name);
/* Brings the budget and the history of the heap up to this time. */
void target_settle(struct target *target, uint64_t now);
/*
 * Arms and disarms gates as the budget requires. Call it at every tick, after a notice, and at the
 * time that it returns.
 */
uint64_t target_balance(struct target *target, const struct process *process);
/* Brings its estimates up to date, for a snapshot. `is_last` if it is about to end. */
void target_estimate(struct target *target, const struct process *process, bool is_last);
/* Removes the probes, and keeps the numbers. */
void target_end(struct target *target);
/* For how long it has been counting, up to `now`. */
uint64_t target_traced_ns(const struct target *target, uint64_t now);
/* The share of the traced time, up to `now`, in which the gate was open. */
double target_coverage(const struct target *target, unsigned gate, uint64_t now);

/* The strings stay the target's. */
struct process_labels target_labels(const struct target *target);
const char *target_label_text(struct arena *arena, const struct target *target, uint32_t label);
/* The path of a phase, from its labels. */
const char *target_path(struct arena *arena, const struct target *target, const uint32_t *labels,
                        uint32_t depth);
