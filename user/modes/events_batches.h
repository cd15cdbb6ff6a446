/* From one target's batches of records to events. */
#pragma once

#include "base/set.h"
#include "gctrace/events.h"
#include "modes/mode.h"

#define KEPT_FIGURES 32

struct batch_reader {
    struct arena arena; /* owns the events */
    const struct mode_target *target;
    const struct event_options *options;
    uint64_t announced_until_ns; /* long pauses that began before it have been announced */
    struct events events;
    struct set paths;               /* so that each is spelled out once */
    VEC(struct recent_span) recent; /* candidates for the breakdown of pauses still to come */
    struct gct_pause_figures figures[KEPT_FIGURES]; /* of the latest pauses, in a ring */
    size_t figure_count;
};

struct batch_reader *batch_reader_new(const struct mode_target *target,
                                      const struct event_options *options);
void batch_reader_free(struct batch_reader *reader);

/* The options' handler gets each pause of at least their min_pause_ns. */
void batches_read(struct batch_reader *reader, const struct gct_batch *batch,
                  const struct gct_record *records, size_t count);
/* Keeps them until their pause is read. */
void batches_read_figures(struct batch_reader *reader, const struct gct_pause_figures *figures);
