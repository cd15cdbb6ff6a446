/*
 * Spans that can end on another thread than they began on: a concurrent cycle, a goroutine's
 * assist. They wait in a map under a key instead of on a thread's stack, and so have no parent or
 * children. Their times are on the real clock, which all threads share.
 */
#pragma once

#include "engine/meter.h"
#include "engine/records.h"

GCT_FUNCTION int gct_keyed_begin(struct gct_thread *thread, const struct gct_op *op, __u32 name,
                                 __u64 key, __u64 when)
{
    if (!thread || !op)
        return 0;
    struct gct_span_key where = {.key = key, .serial = thread->serial, .rule = op->rule};
    struct gct_keyed_span span = {.start = when,
                                  .probe_ns = thread->probe_ns,
                                  .thread = thread->batch.thread,
                                  .name = name,
                                  .kind = thread->next_kind,
                                  .cause = thread->next_cause,
                                  .flags = op->flags,
                                  .role = op->role,
                                  .gate = op->gate,
                                  .epoch = thread->epoch};
    thread->next_kind = thread->next_cause = 0;
    struct gct_keyed_span earlier = {0};
    if (gct_host_unpark(thread, &where, &earlier)) {
        if (op->flags & GCT_OUTERMOST) {
            span = earlier;
            span.nested++;
        } else {
            gct_host_lose(thread, GCT_ABANDONED);
        }
    }
    gct_host_park(thread, &where, &span);
    if (span.role == GCT_ROLE_PAUSE && !span.nested)
        gct_host_pause_began(thread, when, true);
    return 0;
}

/* A pause without labels of its own takes those of a collection that was counted in it. */
GCT_INLINE void gct_keyed_pause(struct gct_thread *thread, struct gct_record *record, __u64 when)
{
    const struct gct_causes *causes = gct_host_causes(thread);
    if (causes && causes->last_at >= record->start) {
        record->kind = record->kind ?: causes->last_kind;
        record->cause = record->cause ?: causes->last_cause;
    }
    record->type = GCT_CELL_PAUSE;
    gct_host_pause_ended(thread, record->start, record->duration, thread->meter.last_hit - when,
                         false);
    gct_observe_pause(thread, record);
    gct_host_publish_keyed(thread, record);
    gct_after_pause(thread, record->duration);
}

/* Returns whether the span was open. */
GCT_FUNCTION int gct_keyed_end(struct gct_thread *thread, __u32 rule, __u64 key, __u64 when)
{
    if (!thread)
        return false;
    struct gct_span_key where = {.key = key, .serial = thread->serial, .rule = rule};
    struct gct_keyed_span span = {0};
    if (!gct_host_unpark(thread, &where, &span))
        return false;
    if (span.nested) {
        span.nested--;
        gct_host_park(thread, &where, &span);
        return true;
    }
    __u64 duration = when > span.start ? when - span.start : 0;
    /* The probes' time is known only for one thread, and from one hit to another. */
    bool metered = span.thread == thread->batch.thread && !(span.flags & GCT_TIMED_BY_VALUE);
    __u64 probe = metered ? gct_least(thread->probe_ns - span.probe_ns, duration) : 0;
    struct gct_record record = {.start = span.start,
                                .duration = duration - probe,
                                .self = duration - probe,
                                .probe = probe,
                                .name = span.name,
                                .kind = span.kind,
                                .cause = span.cause,
                                .type = GCT_CELL_PHASE,
                                .role = span.role,
                                .gate = span.gate};
    thread->new_cell.path[0] = span.name;
    gct_observe(thread, &record, gct_hash(gct_root_hash(thread), span.name));
    gct_host_publish_keyed(thread, &record);
    if (span.role == GCT_ROLE_PAUSE)
        gct_keyed_pause(thread, &record, when);
    record.kind = span.kind;
    record.cause = span.cause;
    if (span.flags & GCT_COLLECTS)
        gct_count_collection(thread, &record);
    gct_forget_spent_cause(thread);
    return true;
}
