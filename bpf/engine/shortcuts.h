/*
 * The two usual ops, in few instructions and without a call. Where the kernel guards returns
 * against speculation, a call costs as much as a hundred instructions.
 *
 * A shortcut has exactly the effect of gct_run(), or else changes nothing and returns false. Of the
 * hit it needs only the time, the stack pointer, the load bias and the state of the budget.
 */
#pragma once

#include "engine/interpret.h"

GCT_INLINE __u64 gct_stack_frame(const struct gct_thread *thread, const struct gct_op *op)
{
    return thread->stack_pointer + (__u64)(__s64)op->frame_offset;
}

/* A span that is not held gets no kind from those around it, so its cell is known at once. */
GCT_INLINE bool gct_count_at_once(struct gct_thread *thread, const struct gct_span *span)
{
    __u64 duration = thread->now - span->start;
    if (span->kind || (span->flags & GCT_UNARMED) || thread->is_long ||
        thread->hot_ns != span->hot_ns || span->children > duration)
        return false;
    __u32 slot = gct_slot_of(duration);
    struct gct_cell_key key = {.type = GCT_CELL_PHASE,
                               .role = span->role,
                               .gate = span->gate,
                               .octave = (__u8)(slot / GCT_OCTAVE_SLOTS)};
    struct gct_cell *cell = gct_cell_at_hand(gct_cell_tag(span->path_hash, key));
    if (!cell)
        return false;
    gct_cell_add(cell, slot, duration, span->children, thread->probe_ns - span->probe_ns);
    return true;
}

/* Ends the innermost span, if that ends no pause and no collection. */
GCT_INLINE bool gct_end_shortcut(struct gct_thread *thread, const struct gct_op *op)
{
    const struct gct_span *span = gct_innermost(thread);
    if (op->shortcut != GCT_END_SHORTCUT || span->rule != op->rule ||
        span->frame != gct_stack_frame(thread, op) ||
        (span->flags & (GCT_TENTATIVE | GCT_COLLECTS | GCT_OWNS_PAUSE)) ||
        (thread->pause_start && thread->pause_depth >= thread->depth))
        return false;

    struct gct_span *parent = gct_span_at(thread, thread->depth - 2);
    if (!(span->flags & GCT_HOLD)) {
        if (gct_host_wants_events() || !gct_count_at_once(thread, span))
            return false;
        thread->depth--;
    } else {
        if (!(parent->flags & GCT_HOLD) ||
            thread->record_count > GCT_RECORDS - GCT_RECORDS_OF_A_SPAN)
            return false;
        thread->depth--;
        gct_describe_span(thread, span, gct_append(thread, GCT_CELL_PHASE, span->start));
    }
    thread->unpushed = 0;
    gct_credit(thread, parent, span);
    return true;
}

/* Begins a span right inside the innermost one. */
GCT_INLINE bool gct_begin_shortcut(struct gct_thread *thread, const struct gct_op *op)
{
    const struct gct_span *parent = gct_innermost(thread);
    __u64 frame = gct_stack_frame(thread, op);
    if (op->shortcut != GCT_BEGIN_SHORTCUT || thread->depth >= GCT_MAX_DEPTH ||
        !gct_has(thread->admitted, op->gate) || (parent->flags & GCT_UNARMED) ||
        (op->within && op->within != parent->rule) || gct_may_be_stale(parent, op->rule, frame))
        return false;
    struct gct_span *span = gct_span_at(thread, thread->depth);
    gct_draft_span(thread, op, op->label, frame, span);
    gct_open(thread, parent, span);
    return true;
}
