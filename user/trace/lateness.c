#include "trace/lateness.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"

/* The CPU time of a running thread is brought up to date at each tick of the scheduler. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

/* The time since the fork, exec or loading of a library that is being probed now. */
static uint64_t late_ns(const struct tracee *tracee)
{
    return tracee->noticed_at ? monotonic_ns() - tracee->noticed_at : 0;
}

static struct human lateness(const struct tracee *tracee)
{
    uint64_t ns = late_ns(tracee);
    return ns < NS_PER_S ? (struct human){"a moment"} : human_duration(ns);
}

void lateness_note_start(const struct tracee *tracee, struct target *target)
{
    if (!tracee_is_held(tracee))
        target->earlier_pause = earlier_pause_possible();
    /* A program that a selector finds is traced from then on, like one that is given with -p. */
    target->is_late = tracee->ran_unprobed && !tracee_is_held(tracee) &&
                      (tracee->policy != WAIT_POLLING || tracee->forked_from);
    if (target->is_late) {
        char reason[160];
        snprintf(reason, sizeof(reason),
                 "it was probed %s after a fork, an exec or the loading of its runtime, so its "
                 "first collections may be missing",
                 lateness(tracee).text);
        uint64_t since_ns = late_ns(tracee), cpu_ns = process_cpu_ns(&tracee->process);
        target->unprobed_ns =
            MIN(gained(since_ns, LONGEST_TICK_NS), cpu_ns) + MIN(since_ns, LONGEST_TICK_NS);
        target_add_gap(target, 0, "the start", reason);
    } else if (target->startup.awaited_since && tracee->tracer->modules.planner->functions.len) {
        target_add_gap(target, 0, "the start",
                       "its runtime can copy its own code as it starts, so named functions were "
                       "probed only after that");
    }
}

void lateness_note_files(const struct tracee *tracee, struct target *target, size_t first)
{
    if (!tracee->target->began || tracee_is_held(tracee))
        return;
    char reason[160];
    snprintf(reason, sizeof(reason),
             "loaded during the trace and probed %s later, so its first calls may be missing%s",
             lateness(tracee).text,
             tracee->policy == WAIT_HELD ? "" : "; gctrace -- COMMAND misses none");
    for (size_t i = first; i < target->probes[0].len; i++)
        if (target->program.mapped.at[i].plan->sites.len)
            target_add_gap(target, 0, text_basename(target->program.mapped.at[i].mapping.path),
                           reason);
}

/* A process that was never probed has no target, so the gap goes to the one that it came from. */
void lateness_note_escape(const struct tracer *tracer, int origin, bool is_child, uint64_t since)
{
    struct target *target = archive_find(&tracer->archive, origin);
    if (!target)
        return;
    /* A forked child has its parent's runtime. An exec'd program most likely had none. */
    if (is_child)
        target->unprobed_ns += gained(monotonic_ns(), since);
    target_add_gap(target, 0, is_child ? "a child" : "the next program",
                   "it ended so soon that it may not have been probed");
}
