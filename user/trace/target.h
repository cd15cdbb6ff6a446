/*
 * A target is one program as one process runs it, with its probes and its numbers. An exec ends a
 * target and starts another. Each further runtime in the program, a guest, is a target of its own.
 */
#pragma once

#include "inspect/program.h"
#include "kernel/anchor.h"
#include "model/snapshot.h"
#include "proc/home.h"
#include "trace/budget.h"
#include "trace/count_check.h"
#include "trace/debugger.h"
#include "trace/earlier_pause.h"
#include "trace/startup.h"
#include "trace/surroundings.h"

/* What to do about a process that has nothing to probe yet. */
enum wait_policy {
    WAIT_NEVER,   /* that is an error */
    WAIT_RUNNING, /* probe whatever it loads later, as soon as its loader says so */
    WAIT_HELD,    /* for what we launched: hold it meanwhile, so that nothing is missed */
    WAIT_POLLING, /* look again now and then; until it has a runtime, nothing in it is touched */
};

struct target {
    struct arena arena;
    struct engine *engine;
    int pid;
    struct gct_target *shared; /* claimed when it first needs a probe */
    struct program program;
    const char *name, *command;
    bool has_full_command; /* with its secrets */
    struct home home;
    uint64_t began_unix;
    bool is_guest;
    bool is_late;                 /* it started during the trace, and ran before it was probed */
    bool fleeting;                /* replaced by an exec before any probe fired */
    probes_vec probes[GCT_TIERS]; /* one set for each of program.mapped */
    struct budget budget;
    struct probes *loader;
    struct startup startup;
    struct anchor anchor;
    struct count_check count_check;
    struct debugger_watch debugger;
    bool is_suspended;                   /* its probes are out, because it is being debugged */
    uint64_t suspended_at, suspended_ns; /* suspended_ns leaves out the suspension under way */
    struct surroundings surroundings;
    heap_history heap_history;
    gap_vec gaps;
    uint64_t unprobed_ns; /* as in struct process_stats */
    struct earlier_pause earlier_pause;
    uint64_t began, ended; /* being traced, on the monotonic clock; 0 until then */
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
                    struct budget_terms budget);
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
/* Arms and disarms tiers as the budget requires. Call it at every tick, and after a notice. */
void target_balance(struct target *target, const struct process *process);
/* Removes the probes, and keeps the numbers. */
void target_end(struct target *target);
/* For how long it has been counting, up to `now`. */
uint64_t target_traced_ns(const struct target *target, uint64_t now);
/* The share of the traced time, up to `now`, in which the tier was armed. */
double target_coverage(const struct target *target, enum gct_tier tier, uint64_t now);

/* The strings stay the target's. */
struct process_labels target_labels(const struct target *target);
const char *target_label_text(struct arena *arena, const struct target *target, uint32_t label);
/* The path of a phase, from its labels. */
const char *target_path(struct arena *arena, const struct target *target, const uint32_t *labels,
                        uint32_t depth);
