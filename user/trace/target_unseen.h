/* Keeps a target's estimates of what its probes did not see. */
#pragma once

#include "sampling/long_pauses.h"
#include "trace/target.h"

/* The ticks in pauses of one kind. */
struct kind_weights {
    const char *kind;
    struct call_weights weights;
};

struct unseen {
    struct arena arena;
    struct estimates estimates;
    uint32_t collecting_gates; /* as in struct unseen_measures */
    uint64_t collections;      /* that are among the estimates */
    uint64_t guessed;          /* of them, after the runtime's count could no longer be read */
    bool may_miss_long_pauses;
    uint64_t first_at; /* when a pause could first go unseen; or 0 */
    VEC(struct kind_weights) weights;

    /* The figures of the unseen pauses are in proportion to those of the latest windows. */
    struct gct_figures figures, taken_figures;
    double recent_figures[GCT_FIGURE_SLOTS];
    uint64_t paused_ns; /* that has its figures */
    double allocated_bytes, allocated_ns, allocation_rate;
    struct gct_heap taken_heap;
    uint64_t sampled_at, cpu_ns; /* at the latest sample */
};

void unseen_free(struct unseen *unseen);
/* How many collections there have been, as far as is known. */
uint64_t unseen_collections(const struct target *target);

void unseen_take_sample(struct target *target, const struct closing *closing,
                        const struct process *process);
/* With `is_last`, it does not wait for the period's window. */
void unseen_fill(struct target *target, const struct process *process, bool is_last);
/* Accounts for what the target has done while it was dormant. */
void unseen_note_dormancy(struct target *target, const struct process *process);

void unseen_add_pause(struct target *target, const struct sighted_pause *pause);
void unseen_add_weights(struct target *target, const char *kind,
                        const struct call_weights *weights);
