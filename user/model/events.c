#include "model/events.h"

#include <string.h>

/* Low, so that events_first() drops the worst pauses last. */
#define SPANS_PER_WORST_PAUSE 10

static void leave_out(struct events *events, uint64_t at_ns)
{
    if (at_ns < events->complete_until_ns)
        events->complete_until_ns = at_ns;
}

/* Both lists stop at the same moment, so that what they hold is one whole stretch of time. */
static bool has_room(struct events *events, bool full, uint64_t at_ns)
{
    if (!full && events->complete_until_ns == UINT64_MAX)
        return true;
    leave_out(events, at_ns);
    return false;
}

void events_add_span(struct arena *arena, struct events *events, const struct span_event *span)
{
    if (has_room(events, events->spans.len >= MAX_SPAN_EVENTS, span->start_ns + span->duration_ns))
        vec_push(arena, &events->spans, *span);
}

void events_add_pause(struct arena *arena, struct events *events, const struct pause_event *pause)
{
    struct pause_event bare = *pause;
    memset(&bare.phases, 0, sizeof(bare.phases));
    if (has_room(events, events->pauses.len >= MAX_PAUSE_EVENTS, pause->start_ns))
        vec_push(arena, &events->pauses, bare);

    size_t rank = events->worst.len;
    while (rank && events->worst.at[rank - 1].duration_ns < pause->duration_ns)
        rank--;
    if (pause->distorted || rank == MAX_WORST_PAUSES)
        return;
    if (events->worst.len == MAX_WORST_PAUSES)
        arena_drop(arena, events->worst.at[--events->worst.len].phases.at);
    vec_push(arena, &events->worst, bare);
    struct pause_event *slot = &events->worst.at[rank];
    memmove(slot + 1, slot, (events->worst.len - 1 - rank) * sizeof(*slot));
    *slot = bare;
    vec_each(phase, &pause->phases)
        vec_push(arena, &slot->phases, *phase);
}

struct events events_first(const struct events *events, size_t spans)
{
    struct events first = *events;
    while (first.spans.len > spans) {
        const struct span_event *span = &first.spans.at[--first.spans.len];
        leave_out(&first, span->start_ns + span->duration_ns);
    }
    while (first.pauses.len > spans / (MAX_SPAN_EVENTS / MAX_PAUSE_EVENTS))
        leave_out(&first, first.pauses.at[--first.pauses.len].start_ns);
    if (first.worst.len > spans / SPANS_PER_WORST_PAUSE + 1)
        first.worst.len = spans / SPANS_PER_WORST_PAUSE + 1;
    return first;
}

/* A cache of copied strings, by address, since many events share a few strings. */
struct copier {
    struct arena *arena;
    struct {
        const char *from, *to;
    } recent[256];
};

static const char *copy_text(struct copier *copier, const char *text)
{
    size_t slot = (uintptr_t)text / 16 % 251;
    if (copier->recent[slot].from != text) {
        copier->recent[slot].from = text;
        copier->recent[slot].to = arena_strdup(copier->arena, text);
    }
    return copier->recent[slot].to;
}

static struct pause_event copy_pause(struct copier *copier, const struct pause_event *pause)
{
    struct pause_event copy = *pause;
    copy.kind = copy_text(copier, pause->kind);
    copy.cause = copy_text(copier, pause->cause);
    memset(&copy.phases, 0, sizeof(copy.phases));
    vec_each(phase, &pause->phases)
        vec_push(copier->arena, &copy.phases, {copy_text(copier, phase->path), phase->self_ns});
    return copy;
}

struct pause_event pause_copy(struct arena *arena, const struct pause_event *pause)
{
    return copy_pause(&(struct copier){.arena = arena}, pause);
}

struct events events_since(struct arena *arena, const struct events *events, uint64_t since_ns)
{
    struct copier copier = {.arena = arena};
    struct events copy = {.recorded = events->recorded,
                          .min_pause_ns = events->min_pause_ns,
                          .complete_until_ns = events->complete_until_ns};
    vec_each(pause, &events->pauses)
        if (pause->start_ns + pause->duration_ns >= since_ns)
            vec_push(arena, &copy.pauses, copy_pause(&copier, pause));
    vec_each(pause, &events->worst)
        if (pause->start_ns + pause->duration_ns >= since_ns)
            vec_push(arena, &copy.worst, copy_pause(&copier, pause));
    vec_each(span, &events->spans) {
        if (span->start_ns + span->duration_ns < since_ns)
            continue;
        struct span_event *own = vec_push(arena, &copy.spans, *span);
        own->path = copy_text(&copier, span->path);
        own->kind = copy_text(&copier, span->kind);
    }
    return copy;
}
