/* From a thread's stack to the phases that it is in, by the regions of its plans. */
#pragma once

#include "gctrace/maps.h"
#include "plan/plan.h"
#include "proc/captured.h"

/* A region in a process, with its labels as the kernel knows them. */
struct mapped_region {
    struct region region;
    uint64_t bias;
};

typedef VEC(struct mapped_region) region_map;

/* Open spans, the outermost first. */
struct path {
    uint8_t depth;
    uint8_t timed_depth; /* so many of them are being timed by probes */
    uint32_t labels[GCT_PATH_SLOTS];
    uint16_t rules[GCT_PATH_SLOTS];
    const struct region *regions[GCT_PATH_SLOTS]; /* of the others */
};

struct whereabouts {
    struct path path;
    size_t root_frame;                    /* of the outermost span, if the stack showed that */
    uint32_t cause;                       /* 0 if no call on the stack gives one */
    uint32_t counters[GCT_COUNTED_SITES]; /* whose functions are running, up to the first 0 */
};

/* Whether a frame at this address is in a pause. */
bool regions_have_pause_at(const region_map *regions, uint64_t address);
/* Whether any word of a thread could be such a frame. If not, there is no need to unwind it. */
bool regions_may_have_pause(const region_map *regions, const struct captured *thread);
/* The frames are the innermost first. `timed` has the spans that probes know to be open. */
struct whereabouts whereabouts_of(const region_map *regions, const uint64_t *frames, size_t count,
                                  const struct path *timed);
