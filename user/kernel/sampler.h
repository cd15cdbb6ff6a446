/* The BPF programs that look at threads without probes; see bpf/sampler.bpf.c. */
#pragma once

#include "gctrace/events.h"
#include "gctrace/sightings.h"
#include "kernel/engine.h"

/* A process that is being looked at. Its owner sets the first three members and zeroes the rest. */
struct lookout {
    void (*on_sighting)(void *context, const struct gct_sighting *sighting, const uint8_t *pages);
    /* A pause that was sighted, and that probes timed, has ended. */
    void (*on_pause)(void *context, const struct gct_batch *batch, const struct gct_record *records,
                     size_t count);
    void *context;
    struct gct_target *target; /* NULL unless it is on */
    struct bpf_link *threads;
};

/* Set the engine and zero the rest. Nothing is loaded until a lookout needs it. */
struct sampler {
    struct engine *engine;
    struct arena arena;
    struct sampler_bpf *skeleton;
    struct ring_buffer *sightings, *pauses;
    VEC(struct lookout *) lookouts;
    uint64_t tick_ns;
    bool has_blind_spots; /* some CPUs have no tick */
    bool is_tried;
    struct error failure; /* why it cannot run here, once it has been tried */
};

void sampler_release(struct sampler *sampler);
/* Loads it, unless that was tried before. False if it cannot run. */
bool sampler_is_ready(struct sampler *sampler);
/* Readable when a target with GCT_WAKE_READER has been sighted. */
int sampler_fd(const struct sampler *sampler);

/* The target's `watching` says what to look for. The lookout must stay in place until it is off. */
bool sampler_turn_on(struct sampler *sampler, struct lookout *lookout, struct gct_target *target);
void sampler_turn_off(struct sampler *sampler, struct lookout *lookout);
/* Looks at the threads that are not running. */
void sampler_poll(struct sampler *sampler, struct lookout *lookout);
/* Passes all that is waiting to the lookouts. */
void sampler_read(struct sampler *sampler);
