/*
 * The stack of open spans.
 *
 * There are no return probes, so an end can be missed: an exception, longjmp or a fiber switch
 * leaves a function without passing its exits. A span that belongs to a call therefore keeps that
 * call's frame. An end must name the same frame, and a beginning in a frame above it proves that
 * the span was abandoned. Spans between two unrelated sites have no frame, and are matched by name.
 */
#pragma once

#include "engine/arch.h"
#include "engine/records.h"

/* A pause, a collection and the span itself, which must be committed together. */
#define GCT_RECORDS_OF_A_SPAN 3

/* How many spans are open up to the innermost one of this rule; 0 if there is none. */
GCT_FUNCTION __u32 gct_depth_of(struct gct_thread *thread, __u32 rule)
{
    if (!thread)
        return 0;
    for (__u32 above = 0; above < GCT_MAX_DEPTH && above < thread->depth; above++)
        if (gct_span_at(thread, thread->depth - 1 - above)->rule == rule)
            return thread->depth - above;
    return 0;
}

GCT_INLINE void gct_pause_begin(struct gct_thread *thread)
{
    thread->pause_start = thread->now;
    thread->pause_probe_ns = thread->probe_ns;
    thread->pause_depth = thread->depth;
    gct_forget_sightings(thread);
    gct_host_pause_began(thread, thread->now, false);
}

GCT_INLINE void gct_pause_end(struct gct_thread *thread)
{
    if (!thread->pause_start)
        return;
    struct gct_record *record = gct_record(thread, GCT_CELL_PAUSE, thread->pause_start);
    record->role = GCT_ROLE_PAUSE;
    record->probe = thread->probe_ns - thread->pause_probe_ns;
    __u64 duration = thread->now - thread->pause_start;
    gct_host_pause_ended(thread, thread->pause_start, duration,
                         thread->meter.last_hit - thread->meter.lag - thread->now,
                         record->held && gct_is_distorted(thread, gct_span_at(thread, 0)));
    gct_after_pause(thread, duration);
    thread->pause_start = 0;
}

GCT_INLINE void gct_describe_span(const struct gct_thread *thread, const struct gct_span *span,
                                  struct gct_record *record)
{
    record->probe = thread->probe_ns - span->probe_ns;
    record->name = span->name;
    record->kind = span->kind;
    record->cause = span->cause;
    record->role = span->role;
    record->gate = span->gate;
    record->unarmed = !!(span->flags & GCT_UNARMED);
    record->distorted = gct_is_distorted(thread, span);
    record->self = record->duration > span->children ? record->duration - span->children : 0;
}

/* Adds a completed span's time to its parent. A held parent also takes a missing kind or cause. */
GCT_INLINE void gct_credit(const struct gct_thread *thread, struct gct_span *parent,
                           const struct gct_span *span)
{
    parent->children += thread->now - span->start;
    if (parent->flags & GCT_HOLD) {
        parent->kind = parent->kind ?: span->kind;
        parent->cause = parent->cause ?: span->cause;
    }
}

/* Records the span that was just popped. */
GCT_INLINE int gct_record_span(struct gct_thread *thread, __u32 completed)
{
    const struct gct_span *span = gct_span_at(thread, thread->depth);
    gct_describe_span(thread, span,
                      gct_record(thread, completed ? GCT_CELL_PHASE : GCT_CELL_NONE, span->start));
    if (completed)
        gct_credit(thread, gct_innermost(thread), span);
    gct_commit_unless_held(thread);
    return 0;
}

GCT_FUNCTION int gct_pop(struct gct_thread *thread, __u32 completed)
{
    if (!thread || !thread->depth)
        return 0;
    if (thread->record_count > GCT_RECORDS - GCT_RECORDS_OF_A_SPAN)
        gct_commit(thread);
    struct gct_span *span = gct_innermost(thread);
    bool confirmed = !(span->flags & GCT_TENTATIVE);
    if (completed && confirmed) {
        if (span->flags & GCT_OWNS_PAUSE)
            gct_pause_end(thread);
        if (span->flags & GCT_COLLECTS)
            gct_record(thread, GCT_CELL_COLLECTION, thread->now);
    }
    bool pause_cut = thread->pause_start && thread->pause_depth >= thread->depth;
    if (!completed || (pause_cut && !(span->flags & GCT_OWNS_PAUSE)))
        gct_host_lose(thread, GCT_ABANDONED);
    if (pause_cut)
        thread->pause_start = 0;
    thread->depth--;
    thread->unpushed = 0;

    if (!confirmed) {
        if (!span->other_name) {
            thread->record_count = span->first_record;
            return 0;
        }
        span->name = span->other_name;
        span->role = GCT_ROLE_OTHER;
    }
    return gct_record_span(thread, completed);
}

/*
 * Completes the span at this depth. Of those inside it, steps and tail-called functions end with
 * it, and any other has missed its end.
 */
GCT_FUNCTION int gct_complete(struct gct_thread *thread, __u32 depth)
{
    if (!thread)
        return 0;
    __u64 frame = gct_span_at(thread, depth)->frame;
    for (__u32 i = 0; i < GCT_MAX_DEPTH && thread->depth > depth + 1; i++) {
        const struct gct_span *inner = gct_innermost(thread);
        gct_pop(thread, (inner->flags & GCT_IS_STEP) || (frame && inner->frame == frame));
    }
    return gct_pop(thread, true);
}

/* Drops the innermost span, whose end will not be seen; an essential one with its records. */
GCT_FUNCTION int gct_drop_span(struct gct_thread *thread)
{
    if (!thread)
        return 0;
    const struct gct_span *span = gct_innermost(thread);
    if (thread->pause_depth >= thread->depth)
        thread->pause_start = 0;
    if (thread->record_count >= GCT_RECORDS)
        gct_commit(thread);
    thread->depth--;
    thread->unpushed = 0;
    if (gct_is_essential(span->gate))
        thread->record_count = span->first_record;
    else
        gct_record_span(thread, false);
    return 0;
}

/* The probes of these gates have been out since the thread's last hit. */
GCT_FUNCTION int gct_lose_gates(struct gct_thread *thread, __u32 gates)
{
    if (!thread)
        return 0;
    __u32 kept = 0;
    for (; kept < GCT_MAX_DEPTH && kept < thread->depth; kept++) {
        struct gct_span *span = gct_span_at(thread, kept);
        if (gct_has(gates, span->gate))
            break;
        span->gates &= ~(__u64)gates;
        span->flags |= (__u16)(gct_has(gates, gct_inner_gate(span->gate)) * GCT_UNARMED);
    }
    for (__u32 i = 0; i < GCT_MAX_DEPTH && thread->depth > kept; i++)
        gct_drop_span(thread);
    return 0;
}

/* Whether the span at this depth cannot still be running, given that `next` begins now. */
GCT_FUNCTION int gct_is_stale(struct gct_thread *thread, __u32 depth, const struct gct_span *next)
{
    if (!thread || !next)
        return false;
    const struct gct_span *span = gct_span_at(thread, depth);
    bool again = span->rule == next->rule && span->name == next->name;
    if (!span->frame)
        return again && !(next->flags & (GCT_OUTERMOST | GCT_REENTRANT));
    if (span->frame < (next->frame ? next->frame : thread->stack_pointer))
        return true;
    if (!next->frame || ((span->flags | next->flags) & GCT_IS_STEP))
        return false;
    /* A tail call reuses the frame and keeps the return address. A new call has its own. */
    if (span->frame == next->frame)
        return (again && !(next->flags & GCT_REENTRANT)) ||
               span->return_address != next->return_address;
    /* Recursion, unless deeper calls have since overwritten the earlier frame. */
    __u64 saved = 0;
    return again && gct_arch_saved_return_address(thread, span->frame, &saved) &&
           saved != span->return_address;
}

/* The usual beginning is a first call below every open frame, and leaves no span stale. */
GCT_INLINE bool gct_may_be_stale(const struct gct_span *innermost, __u32 rule, __u64 position)
{
    return (innermost->rules >> (rule & 63) & 1) || innermost->lowest_frame <= position;
}

GCT_FUNCTION int gct_drop_stale(struct gct_thread *thread, const struct gct_span *next)
{
    if (!thread || !next)
        return 0;
    __u32 depth = 0;
    while (depth < GCT_MAX_DEPTH && depth < thread->depth && !gct_is_stale(thread, depth, next))
        depth++;
    if (depth >= thread->depth)
        return 0;
    if (gct_span_at(thread, depth)->flags & GCT_LINGERS)
        return gct_complete(thread, depth);
    for (__u32 i = 0; i < GCT_MAX_DEPTH && thread->depth > depth; i++)
        gct_pop(thread, false);
    return 0;
}

/* Opens the span that has been written just above the innermost one, its parent. */
GCT_INLINE void gct_open(struct gct_thread *thread, const struct gct_span *parent,
                         struct gct_span *span)
{
    span->path_hash = gct_hash(parent->path_hash, span->name);
    span->rules = parent->rules | 1ULL << (span->rule & 63);
    span->gates = parent->gates | 1ULL << (span->gate & 63) |
                  (__u64) !(span->flags & GCT_UNARMED) << (gct_inner_gate(span->gate) & 63);
    span->lowest_frame = parent->lowest_frame;
    if (span->frame && span->frame < span->lowest_frame)
        span->lowest_frame = span->frame;
    span->first_record = (__u8)thread->record_count;
    span->flags |= parent->flags & GCT_HOLD;
    thread->depth++;
    if (thread->pause_start) {
        /* Concurrent work that a paused thread joins is not concurrent for that thread. */
        if (!span->role || span->role == GCT_ROLE_CONCURRENT)
            span->role = GCT_ROLE_PAUSE;
    } else if (!span->role) {
        span->role = parent->role;
    } else if (span->role == GCT_ROLE_PAUSE) {
        span->flags |= GCT_OWNS_PAUSE;
        gct_pause_begin(thread);
    }
}

GCT_INLINE int gct_push(struct gct_thread *thread, const struct gct_span *next)
{
    if (thread->depth >= GCT_MAX_DEPTH) {
        thread->unpushed += !next->frame;
        gct_host_lose(thread, GCT_TOO_DEEP);
        return 0;
    }
    struct gct_span *span = gct_span_at(thread, thread->depth);
    *span = *next;
    gct_open(thread, gct_innermost(thread), span);
    return 0;
}

/* Like gct_depth_of(), for the span that an end or a step refers to. A name of 0 matches any. */
GCT_FUNCTION __u32 gct_find(struct gct_thread *thread, __u32 rule, __u32 name, __u64 frame)
{
    if (!thread)
        return 0;
    for (__u32 above = 0; above < GCT_MAX_DEPTH && above < thread->depth; above++) {
        const struct gct_span *span = gct_span_at(thread, thread->depth - 1 - above);
        if (span->rule == rule && span->frame == frame && (!name || span->name == name))
            return thread->depth - above;
    }
    return 0;
}
