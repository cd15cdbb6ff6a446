/*
 * Follows the runtime's own count of collections, where the plan knows its place. While the probes
 * see every collection it is a check on them, which catches a profile that does not fit a build.
 * Once they see only some, it is the count.
 */
#pragma once

#include "inspect/program.h"
#include "runtimes/runtime.h"
#include "sampling/estimates.h"

struct counter_reading {
    uint64_t latest, gained;
    uint64_t last_gain;
};

/* Zeroed, it has read nothing. */
struct own_count {
    struct arena arena; /* of the next two */
    struct own_counters counters;
    struct counter_reading *readings; /* for each counter, and then for the objects collected */
    uint64_t read_at, read_before; /* the times of the latest two readings; 0 until there are any */
    bool is_tried;
    bool began_at_zero; /* the runtime had not started at the first try */
    bool is_unreliable; /* it has been reset or moved, or has disagreed with the probes */

    bool is_checked;
    uint64_t ours_at, theirs_at;      /* both counts when the check began */
    uint64_t theirs;                  /* what the runtime's count has gained since */
    uint64_t ours_before, ours_after; /* what gctrace's had gained around the latest reading */
};

enum count_verdict {
    COUNT_UNCHECKED,
    COUNT_AGREES,
    COUNT_TOO_FEW,
    COUNT_TOO_MANY,
};

void own_count_release(struct own_count *count);
/* Takes a reading, if one can be had. The count cannot be read once the process has exited. */
void own_count_read(struct own_count *count, const struct program *program,
                    const struct gct_target *shared, const struct process *process);
/* Leaves out whatever the runtime counts until the next reading. */
void own_count_skip(struct own_count *count);
enum count_verdict own_count_verdict(const struct own_count *count);

/* Has the sampler copy the counters. Returns the place of the kind_words among its words. */
size_t own_count_watch(const struct own_count *count, struct gct_watching *watching);
/* Takes the sampler's words as a reading. */
void own_count_note(struct own_count *count, const uint64_t *words, uint64_t time);
/* The sum of the counters among those words. */
uint64_t own_count_sum(const struct own_count *count, const uint64_t *words);
uint64_t own_count_latest_sum(const struct own_count *count);
/* The rarest kind whose count differs between two sets of words, or NULL. */
const char *own_count_changed_kind(const struct own_count *count, const uint64_t *before,
                                   const uint64_t *after);

/* Empty if it cannot be relied on. */
own_total_vec own_count_totals(struct arena *arena, const struct own_count *count);
/* Goes on at the latest rate, for a count that can no longer be read. Returns what that adds. */
uint64_t own_count_extend(struct own_count *count, uint64_t until);
/* The objects that the runtime says it has freed; 0 if it does not say. */
uint64_t own_count_collected(const struct own_count *count);
