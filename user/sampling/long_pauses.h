/*
 * Joins the sightings of a thread into pauses, and divides each pause among its phases.
 *
 * A sighting stands for the time from halfway since the one before until halfway to the next. Two
 * in a row can be of one long pause or of two short ones, so each has an identity: a number that
 * stays the same throughout a pause. Where that is only likely to differ between pauses, this
 * measures how often it fails to, and asks for as many sightings as make a false pause very rare.
 */
#pragma once

#include "gctrace/events.h"
#include "gctrace/sightings.h"
#include "sampling/whereabouts.h"

/* A sighting, once its stack has been read. */
struct glimpse {
    uint64_t time, identity;
    uint32_t thread;
    enum gct_thread_state state;
    uint64_t pause_start;           /* as in the sighting */
    struct whereabouts whereabouts; /* its path is empty outside pauses */
    bool is_unclear; /* its stack could be in a pause, but could not be followed that far */
    uint64_t minor_faults, major_faults;
    uint64_t words[GCT_STATE_WORDS];
};

/* How many ticks found a pause running, and how many of those found each counted function. */
struct call_weights {
    uint64_t ticks;
    struct {
        uint32_t label;
        uint64_t ticks;
    } counters[GCT_COUNTED_SITES];
};

void call_weights_add(struct call_weights *weights, uint32_t label, uint64_t ticks);

struct stay {
    struct path path;
    double ns;
};

/* One thread, and the pause that it is in, if any. */
struct track {
    struct glimpse before, first, last; /* `before` came just ahead of the pause */
    bool is_open;
    unsigned unclear; /* glimpses since the last */
    uint64_t start;
    VEC(struct stay) stays;
    double state_ns[GCT_THREAD_STATES];
    struct call_weights weights;
    uint64_t last_identity; /* of the thread's latest pause */
};

/* A long pause, as the kernel would have sent it. */
struct sighted_pause {
    struct gct_record records[GCT_RECORDS];
    bool is_timed[GCT_RECORDS]; /* by probes, so only its self time is new */
    size_t count;
    struct gct_figures figures; /* none are known if probes timed it */
};

/* Sightings can be read this many pauses ahead of the records. */
#define ENDED_TRACKS 8

/* Set the first three members, and zero the rest. */
struct long_pauses {
    uint64_t tick_ns;
    /* Gets each pause that no probe saw, long or not. `after` is NULL if nothing followed it. */
    void (*on_end)(void *context, const struct track *track, const struct glimpse *after);
    void *context;
    bool has_exact_identity;
    struct arena arena;
    VEC(struct track *) tracks;
    struct track *ended[ENDED_TRACKS]; /* of pauses that probes timed, in a ring */
    size_t ended_count;
    double glimpses, in_pauses, distinct_pairs, equal_pairs;
};

void long_pauses_release(struct long_pauses *pauses);
/* NULL if the thread has not been seen. */
struct track *long_pauses_track(const struct long_pauses *pauses, uint32_t thread);
void long_pauses_add(struct long_pauses *pauses, const struct glimpse *glimpse);
/*
 * The sightings of a pause that probes timed, once its records have come; or NULL. It is valid
 * until the next call of any of these.
 */
const struct track *long_pauses_ended(struct long_pauses *pauses, uint32_t thread, uint64_t start);
/* Ends the pauses whose threads were last seen before this time, and forgets those threads. */
void long_pauses_expire(struct long_pauses *pauses, uint64_t before);
/* Over how much time a pause must be sighted to count as long. */
uint64_t long_pauses_threshold_ns(const struct long_pauses *pauses);

/* For a pause that no probe saw. It has a collection if `collects`, or if its region says so. */
struct sighted_pause long_pause_found(const struct track *track, uint32_t kind, bool collects);
/* For one that probes timed, and whose inner phases were not armed. */
struct sighted_pause long_pause_completed(const struct track *track,
                                          const struct gct_record *records, size_t count);
