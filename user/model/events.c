#include "model/events.h"

#include <string.h>

/* Both lists stop at the same moment, so that what they hold is one whole stretch of time. */
static bool has_room(struct events *events, bool full, uint64_t start_ns)
{
    if (full && events->complete_until_ns == UINT64_MAX)
        events->complete_until_ns = start_ns;
    return events->complete_until_ns == UINT64_MAX;
}

void events_add_span(struct arena *arena, struct events *events, const struct span_event *span)
{
    if (has_room(events, events->spans.len >= MAX_SPAN_EVENTS, span->start_ns))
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

/* Many events share a few strings, and so do their copies. */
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
