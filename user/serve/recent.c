#include "serve/recent.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define SLICE_NS (RECENT_WINDOW_NS / (RECENT_SLICES - 1))
/* A share of less time than this says more about a program's start than about its collector. */
#define LEAST_TRACED_NS NS_PER_S

void recent_log_add(struct recent_log *log, const struct process_stats *process, uint64_t now)
{
    struct recent_slice *slice = log->slices;
    if (slice->until_ns / SLICE_NS != now / SLICE_NS) {
        memmove(slice + 1, slice, (RECENT_SLICES - 1) * sizeof(*slice));
        *slice = (struct recent_slice){0};
    }
    struct arena scratch = {0};
    uint64_t longest_ns = histogram_since(&scratch, &process->pauses, &log->pauses).max_ns,
             paused_ns = process->pauses.total_ns + process->distorted.pauses.total_ns;
    arena_release(&scratch);
    slice->until_ns = now;
    slice->longest_ns = MAX(slice->longest_ns, longest_ns);
    slice->paused_ns += gained(paused_ns, log->paused_ns);
    slice->traced_ns += gained(process->duration_ns, log->traced_ns);

    log->paused_ns = paused_ns;
    log->traced_ns = process->duration_ns;
    arena_release(&log->arena);
    log->pauses = (struct histogram){0};
    histogram_merge(&log->arena, &log->pauses, &process->pauses);
}

struct recent recent_log_read(const struct recent_log *log, uint64_t now)
{
    struct recent recent = {.is_known = true};
    uint64_t traced_ns = 0, paused_ns = 0;
    for (const struct recent_slice *slice = log->slices;
         slice < log->slices + RECENT_SLICES && now - slice->until_ns < RECENT_WINDOW_NS; slice++) {
        traced_ns += slice->traced_ns;
        paused_ns += slice->paused_ns;
        recent.longest_pause_ns = MAX(recent.longest_pause_ns, slice->longest_ns);
    }
    recent.worst_share = fmin(1, (double)paused_ns / (double)MAX(traced_ns, LEAST_TRACED_NS));
    return recent;
}

void recent_merge(struct recent *into, struct recent from)
{
    into->is_known |= from.is_known;
    into->longest_pause_ns = MAX(into->longest_pause_ns, from.longest_pause_ns);
    if (from.worst_share > into->worst_share) {
        into->worst_share = from.worst_share;
        into->worst_pid = from.worst_pid;
    }
}
