/*
 * The state of one traced thread. The code that works on it is plain C: it runs in the BPF program,
 * and in unit tests under sanitizers.
 */
#pragma once

#include <stdbool.h>

#include "gctrace/events.h"
#include "gctrace/maps.h"
#include "gctrace/ops.h"

/*
 * In BPF each GCT_FUNCTION is global, so the verifier checks it once instead of on every path that
 * calls it. In return it must yield an integer, and test its pointers for NULL. Older
 * kernels allow calls 8 frames deep, and the way from a probe to gct_cell_search() takes all of
 * them.
 */
#ifdef __bpf__
#define GCT_FUNCTION __attribute__((noinline))
#else
#define GCT_FUNCTION static inline
#endif
#define GCT_INLINE static inline __attribute__((always_inline))

struct gct_span {
    __u64 start;
    __u64 children; /* time in the completed ones */
    __u64 frame;    /* 0 if the span is not tied to a function call */
    __u64 return_address;
    /* The next four cover this span and all the spans around it. */
    __u64 path_hash;
    __u64 lowest_frame;
    __u64 rules; /* a bit for each, modulo 64 */
    __u64 gates; /* a bit for each that their timing needs */

    __u64 probe_ns; /* the thread's, at the start */
    __u64 hot_ns;   /* the process's, likewise */
    __u32 name, other_name, kind, cause;
    __u16 rule;
    __u16 flags;
    __u8 role;
    __u8 gate;
    __u8 first_record;
};

/* See meter.h. */
struct gct_meter {
    __u64 last_hit;   /* on the real clock */
    __u64 lag;        /* of the thread's clock behind the real one */
    __u64 owed_ns;    /* what the last hit cost after its time was read */
    __u64 entry_ns;   /* what was taken off for the hit in progress */
    __u64 routine_ns; /* what a routine has taken since the last hit; it is no estimate */
    __u32 pace;
    __u32 shortfall; /* the sum over the latest hits */
    __u32 streak;    /* of hits with no long gap */
};

struct gct_hit {
    __u64 time;                          /* on the real clock */
    __u64 pace_ns;                       /* if it is timed */
    __u64 entry_ns, program_ns, exit_ns; /* estimates */
    bool timed, stepped, hot;
};

struct gct_thread {
    struct gct_meter meter;
    __u32 serial; /* of the target that the rest describes */
    __u32 target;
    __u32 depth;
    __u32 record_count;
    __u32 unpushed;    /* frameless spans that were too deep, and whose ends are still to come */
    __u32 pause_depth; /* the open pause lies inside this many spans */
    __u64 pause_start; /* 0 outside pauses */
    __u64 pause_probe_ns;
    __u64 shown_pause;   /* the start of the one that userspace can see */
    __u64 probe_ns;      /* all that has been taken off its clock */
    __u64 doubtful_site; /* the last hit's cookie, if that was GCT_MAYBE_STEPPED */
    __s64 clock_offset;  /* see struct gct_target */
    __u32 next_kind, next_cause;
    struct {
        __u64 frame, return_address; /* the first is 0 if there has been no such call */
        __u32 cause;
    } call;           /* see GCT_CAUSE_OF_CALL */
    bool spent_cause; /* a collection of this commit was the one that a note announced */

    __u32 epoch;       /* of the target's arming, at the last hit */
    __u32 held_window; /* in which it is a holder, or 0 */
    __u64 sighted_at;  /* when the sampler first found it in this pause, or 0 */
    bool is_long;      /* it has done so for long enough */
    bool was_sent;     /* userspace has a sighting of this pause */

    struct gct_clocks clocks, last_clocks; /* at the two ends of the pause */
    struct gct_pause_figures pause;
    __u64 heap_used;               /* see GCT_PER_THREAD */
    __u64 role_ns[GCT_ROLE_SLOTS]; /* its time in each */

    /* The hit in progress. */
    struct gct_hit hit; /* not on the stack, where older verifiers follow each of its cases */
    __u64 now;          /* on the thread's clock, which stands still during probes */
    __u64 stack_pointer;
    __u64 value;      /* of the last operand read */
    __u32 flag_state; /* the CPU's condition flags, in the form that gct_arch_holds() wants */
    __u64 regs[GCT_REG_SLOTS];
    /* A bit for each gate: with probes, that lets spans in, and that may have missed beginnings. */
    __u32 armed, admitted, broken;
    __u32 gate;            /* of the site */
    __u32 collection_kind; /* of the collection that it has ended, if any */
    bool has_collected;
    __u64 hot_ns;
    struct gct_span next_span; /* here, because all 8 frames together get only 512 bytes of stack */

    /* For the routines that run after it. */
    __u32 routines_due; /* a bit for each */
    __u32 routine_label;
    __u64 arguments[GCT_ROUTINE_OPERANDS];
    __u64 ended_pause_ns;
    bool has_ended_pause;

    struct gct_span spans[GCT_PATH_SLOTS];
    struct gct_batch batch; /* sent in one piece with the records */
    struct gct_record records[GCT_RECORDS];
    struct {
        struct gct_batch batch;
        struct gct_record record;
    } lone; /* the same for a keyed span */

    /* While records are committed: what each depth passes on to the one below it. */
    struct gct_level {
        __u64 path_hash;
        __u32 kind, cause;
        __u32 tree_kind; /* the outermost one, under which all of a tree's rows are filed */
        __u8 not_gc, distorted;
    } levels[GCT_PATH_SLOTS];
    struct gct_cell_name new_cell; /* its serial stays 0 */
};

/* An index that the verifier can see is in range. The size is a power of two. */
GCT_INLINE __u64 gct_index(__u64 index, __u64 size)
{
    __asm__ volatile("" : "+r"(index));
    return index & (size - 1);
}

GCT_INLINE __u64 gct_hash(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 29);
}

GCT_INLINE struct gct_span *gct_span_at(struct gct_thread *thread, __u32 depth)
{
    struct gct_span *span = &thread->spans[gct_index(depth, GCT_PATH_SLOTS)];
    /* Otherwise clang works the address out again for each field. */
    __asm__("" : "+r"(span));
    return span;
}

/* Outside all spans this gives the last slot, which no span takes: the root of every path. */
GCT_INLINE struct gct_span *gct_innermost(struct gct_thread *thread)
{
    return gct_span_at(thread, thread->depth - 1);
}

GCT_INLINE void gct_forget_sightings(struct gct_thread *thread)
{
    thread->sighted_at = 0;
    thread->is_long = thread->was_sent = false;
}

/* For a thread's first hit in a target. */
GCT_INLINE void gct_thread_reset(struct gct_thread *thread, __u32 serial)
{
    thread->serial = serial;
    thread->depth = thread->record_count = thread->unpushed = 0;
    thread->pause_start = thread->shown_pause = thread->heap_used = thread->call.frame = 0;
    thread->held_window = 0;
    gct_forget_sightings(thread);
    __builtin_memset(thread->role_ns, 0, sizeof(thread->role_ns));
    thread->levels[0].path_hash = gct_hash(0, serial);
    *gct_innermost(thread) =
        (struct gct_span){.path_hash = gct_hash(0, serial), .lowest_frame = ~0ULL};
}

/* Calls on the routines that look at each pause. */
GCT_INLINE void gct_after_pause(struct gct_thread *thread, __u64 duration)
{
    thread->ended_pause_ns = duration;
    thread->has_ended_pause = true;
    thread->routines_due |= 1U << MODE_STACKS;
}

GCT_INLINE bool gct_has(__u64 gates, __u32 gate)
{
    return gates >> (gate & 63) & 1;
}

/* Whether hot sites, on any thread, have cost more than 2% of the span so far. */
GCT_INLINE bool gct_is_distorted(const struct gct_thread *thread, const struct gct_span *span)
{
    return (thread->hot_ns - span->hot_ns) * 50 > thread->now - span->start;
}
