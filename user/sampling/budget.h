/*
 * Keeps what the probes cost one target under a share of the time.
 *
 * Time earns credit, and hits spend it. While there is credit, every gate keeps its probes. When it
 * runs out, the gates that the income can pay for are kept, essential and cheap ones first. The
 * rest are windowed: time is cut into periods, and they are armed once in each, at a random moment.
 * The period, the moment and the window's length are all fixed beforehand, so that what a window
 * sees cannot change how much it stands for.
 *
 * This is only the bookkeeping. The caller places and removes the probes that it names.
 */
#pragma once

#include <stdbool.h>

#include "base/units.h"
#include "gctrace/maps.h"
#include "model/snapshot.h"
#include "sampling/hot_budget.h"

#define each_gate(gate, gates)                        \
    for (unsigned gate = 0; gate < GCT_GATES; gate++) \
        if ((gates) >> gate & 1)

struct budget_terms {
    double share;       /* of the time; infinite for no limit */
    uint64_t saving_ns; /* credit is kept for up to this much time */
};

/* An average of the recent past, in which older values count for less. */
struct fading_mean {
    double sum, weight;
};

struct gate_account {
    uint64_t spent_ns, wasted_ns;  /* as the kernel had them at the last look */
    uint64_t useful_ns;            /* their difference when it was last opened */
    struct fading_mean slow, fast; /* the share of the time that it costs while it is open */
    uint64_t paused_ns;            /* in its pauses, at the last look */
    uint64_t still_ns;             /* the part of shut_ns that was in other gates' pauses */
    uint64_t opened_at;
    uint64_t shut_ns, shut_since; /* the second is 0 while it is open */
};

enum window_state {
    WINDOW_DUE,
    WINDOW_OPEN,
    WINDOW_DONE,
};

struct budget {
    struct budget_terms terms;
    unsigned short random[3];
    struct gct_target *shared;
    uint32_t gates;  /* that have sites */
    uint32_t probed; /* that have probes now */
    uint32_t idle;   /* set by the caller: nobody wants their hits, so they miss nothing */
    uint64_t began, settled_at;
    double credit_ns;
    struct gate_account accounts[GCT_GATES];
    struct hot_budget hot;

    enum window_state state, state_before; /* the open window */
    uint64_t period_ns, period_end;        /* the end is 0 if a new period has to be planned */
    uint64_t opens_at, length_ns;
    uint32_t due_gates;       /* that this period's window is for */
    double planned_ns;        /* what the hits in it should cost */
    uint32_t window_gates;    /* of the open window; 0 if that is only there for the hot gate */
    uint64_t window_still_ns; /* the part of it that was in other gates' pauses */
    /* Set by the caller, if it knows of no exact total for some windowed gate. */
    bool has_only_windows;
    double window_cost_ns; /* of opening and closing one */
};

/* Gates whose probes are to go now. */
struct closing {
    uint32_t gates;
    /* Those of them that a random window has just measured, for how long, and at what cost. */
    uint32_t sampled;
    uint64_t open_ns, cost_ns;
    uint64_t still_ns; /* the part of open_ns that was in other gates' pauses */
    uint64_t kept_ns;  /* for how long the others had been open */
};

/* `gates` have sites, and are shut until budget_open(). */
void budget_init(struct budget *budget, struct budget_terms terms, struct gct_target *shared,
                 uint32_t gates, uint64_t now);
/* For sites that come later. Those of a gate that had none must have probes by now. */
void budget_add_gates(struct budget *budget, uint32_t gates);
/* Updates the accounts and the kernel's limits, and decides which gates must be windowed. */
void budget_settle(struct budget *budget, uint64_t now);
/* Whether gates may soon have to be windowed. */
bool budget_is_running_short(const struct budget *budget);
/* For a cost that the kernel cannot see. */
void budget_charge(struct budget *budget, unsigned gate, double ns);
/* What the gate costs while it is open, as a share of the time. */
double budget_rate(const struct budget *budget, unsigned gate);

/*
 * Shuts the gates that are ready for it. Remove their probes next. Here and below, `collections` is
 * how many there have been, seen or not.
 */
struct closing budget_close(struct budget *budget, uint64_t collections, uint64_t now);
/* Whether the time since the period began is to be estimated now, because it is over. */
bool budget_period_is_over(const struct budget *budget, uint64_t now);
/* The gates that want probes now. */
uint32_t budget_due(struct budget *budget, uint64_t collections, uint64_t now);
/* Call once their probes are in place. */
void budget_open(struct budget *budget, uint32_t gates, uint64_t collections, uint64_t now);
/* When budget_close() or budget_due() will next have something to do, unless a notice comes. */
uint64_t budget_next(const struct budget *budget, uint64_t now);

/* Leaves out a time that has just ended, in which the target was not traced. */
void budget_skip(struct budget *budget, uint64_t ns);
/* For how long the gate has let nothing in, up to `now`. */
uint64_t budget_shut_ns(const struct budget *budget, unsigned gate, uint64_t now);
/* The same, less the time that the program stood still in other gates' pauses. */
uint64_t budget_missed_ns(const struct budget *budget, unsigned gate, uint64_t now);
/* The sums over all gates. */
struct overhead budget_totals(const struct gct_target *target);
