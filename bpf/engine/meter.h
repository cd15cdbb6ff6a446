/*
 * Measures what each hit costs, and keeps that time off the clock by which spans are timed.
 *
 * A hit is the trap into the kernel, the BPF program, and the way back. The program can time only
 * itself. The other two cost from 0.7 to 7 us, with the state of the caches and the machine's
 * speed, so a loop that was timed at the start says little about them. But the program's first few
 * instructions are the same at every hit, and slow down with the trap: their time is the *pace*.
 * Userspace calibrates only the ratio of a trap to the pace.
 *
 *     target ----|-- entry --|- program -|- exit -|---- target
 *                            ^ the hit's time
 *
 * Between two hits, the first one's program and exit and the second one's entry are taken off, but
 * never more than the whole gap. So the clock does not go back, and children add up to their
 * parent.
 */
#pragma once

#include "engine/thread.h"

/* After a longer gap the caches may have changed, and the last pace says nothing. */
#define GCT_COLD_GAP_NS 20000
/* Reading the clock has a cost too, so in a long streak of hits only some are timed. */
#define GCT_TIMED_STREAK 32
#define GCT_TIMED_ONE_IN 11
/* A program that takes longer was preempted, and that is not the probe's doing. */
#define GCT_MAX_PROGRAM_NS 50000
#define GCT_PACES_IN_A_SHORTCUT 2
/* A dearer hit was stepped, or ran a routine. */
#define GCT_MAX_PLAIN_HIT_NS 4000
#define GCT_SHORTFALL_HITS 16 /* over which it is averaged */

GCT_INLINE __u64 gct_least(__u64 a, __u64 b)
{
    return a < b ? a : b;
}

/* Whether to time the pace of the hit that begins now. */
GCT_INLINE bool gct_meter_is_due(const struct gct_meter *meter, __u64 now)
{
    return now - meter->last_hit > GCT_COLD_GAP_NS || meter->streak < GCT_TIMED_STREAK ||
           meter->streak % GCT_TIMED_ONE_IN == 0;
}

/* Cache misses slow the pace more than they slow a trap, and an interrupt slows only the pace. */
GCT_INLINE __u64 gct_cold_pace(__u64 sample, __u64 usual)
{
    return sample <= 4 * usual ? sample : gct_least(2 * usual + sample / 2, 12 * usual);
}

/* This hit's pace. Warm ones are averaged, because a clock's step can be as long as the pace. */
GCT_INLINE __u64 gct_pace(struct gct_meter *meter, const struct gct_costs *costs,
                          const struct gct_hit *hit, bool cold)
{
    __u64 sample = hit->pace_ns * GCT_PACE_UNITS, usual = meter->pace ?: costs->pace ?: sample;
    if (!hit->timed)
        return usual;
    if (cold)
        return gct_cold_pace(sample, usual);
    meter->pace = (__u32)((7 * usual + gct_least(sample, 3 * usual) + 4) / 8);
    return meter->pace;
}

/*
 * A gap that is hardly longer than its two hits should take had no work in it, and so shows what a
 * hit really costs in this collector. Returns how far the estimate has been from such gaps.
 */
GCT_INLINE __u64 gct_shortfall(struct gct_meter *meter, __u64 gap, __u64 expected)
{
    if (meter->owed_ns && expected < GCT_MAX_PLAIN_HIT_NS && gap < expected + expected / 3) {
        __u64 missed = gap > expected ? gap - expected : 0;
        meter->shortfall += (__u32)missed - meter->shortfall / GCT_SHORTFALL_HITS;
    }
    return meter->shortfall / GCT_SHORTFALL_HITS;
}

/* Sets the thread's clock for a hit. */
GCT_INLINE void gct_meter_begin(struct gct_thread *thread, const struct gct_costs *costs,
                                struct gct_hit *hit)
{
    struct gct_meter *meter = &thread->meter;
    __u64 gap = hit->time - meter->last_hit, routine_ns = gct_least(meter->routine_ns, gap);
    bool cold = gap > GCT_COLD_GAP_NS;
    gap -= routine_ns;
    meter->routine_ns = 0;
    __u64 pace = gct_pace(meter, costs, hit, cold);
    __u64 trap = pace * costs->trap_per_pace / GCT_PACE_UNITS / GCT_RATIO_UNITS;
    hit->entry_ns = trap * 2 / 3;
    hit->exit_ns = trap - hit->entry_ns + (hit->stepped ? costs->step_ns : 0);
    hit->entry_ns += gct_shortfall(meter, gap, meter->owed_ns + hit->entry_ns);
    hit->program_ns = GCT_PACES_IN_A_SHORTCUT * pace / GCT_PACE_UNITS;
    meter->streak = cold ? 0 : meter->streak + 1;
    meter->last_hit = hit->time;

    /* Hot sites fire so often that their errors would swamp a span, so it is called distorted. */
    meter->entry_ns = hit->hot ? 0 : gct_least(hit->entry_ns, gap);
    __u64 taken = gct_least(meter->owed_ns + meter->entry_ns, gap);
    thread->probe_ns += taken;
    /* Outside all spans the clock catches up, so that a timeline stays in step with the world. */
    meter->lag = thread->depth || thread->pause_start ? meter->lag + routine_ns + taken : 0;
    thread->now = hit->time - meter->lag;
}

/* Takes the time now, or 0 after a shortcut that is not timed. Returns the hit's whole cost. */
GCT_INLINE __u64 gct_meter_end(struct gct_thread *thread, const struct gct_hit *hit, __u64 now)
{
    __u64 program_ns = now ? gct_least(now - hit->time, GCT_MAX_PROGRAM_NS) : hit->program_ns;
    thread->meter.owed_ns = hit->hot ? 0 : program_ns + hit->exit_ns;
    return hit->entry_ns + program_ns + hit->exit_ns;
}
