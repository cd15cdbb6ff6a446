/* Single pauses and spans. Times are since the start of the process's trace. */
#pragma once

#include "base/arena.h"
#include "gctrace/ops.h"
#include "model/evidence.h"

#define MAX_PAUSE_EVENTS 10000
#define MAX_SPAN_EVENTS 50000
#define MAX_WORST_PAUSES 100

struct phase_time {
    const char *path;
    uint64_t self_ns; /* within the pause */
};

/* Where only --phase functions are traced, each outermost span stands in for a pause. */
struct pause_event {
    uint64_t start_ns, duration_ns;
    int thread;
    const char *kind, *cause;      /* either may be NULL */
    bool distorted;                /* and so not in the histograms */
    VEC(struct phase_time) phases; /* largest first; kept for the worst pauses only */

    bool has_time;
    struct pause_time time;
    uint64_t heap_before_bytes, heap_after_bytes, heap_capacity_bytes; /* 0 if not known */
    bool has_collected, mixed, evacuation_failed;
    uint64_t collected_objects;
};

struct span_event {
    uint64_t start_ns, duration_ns;
    int thread; /* 0 for one that can change threads; such spans can overlap */
    const char *path, *kind;
    enum gct_role role;
    bool distorted;
};

struct events {
    bool recorded;
    uint64_t min_pause_ns; /* shorter collections were left out */
    /* The next two lists hold all that ended before this time; UINT64_MAX if they hold all. */
    uint64_t complete_until_ns;
    VEC(struct pause_event) pauses; /* in the order in which they were reported */
    VEC(struct span_event) spans;   /* likewise */
    VEC(struct pause_event) worst;  /* of the whole trace, longest first */
};

/* Both obey the MAX_ limits above. They share the event's strings, which must outlive the lists. */
void events_add_span(struct arena *arena, struct events *events, const struct span_event *span);
void events_add_pause(struct arena *arena, struct events *events, const struct pause_event *pause);

/* A view with at most so many spans, pauses in proportion, and at least the worst pause. */
struct events events_first(const struct events *events, size_t spans);

struct pause_event pause_copy(struct arena *arena, const struct pause_event *pause);
/* A deep copy of the events that ended at or after `since_ns`. */
struct events events_since(struct arena *arena, const struct events *events, uint64_t since_ns);
