/* From one target's batches of records to events. */
#pragma once

#include "base/set.h"
#include "gctrace/events.h"
#include "model/snapshot.h"
#include "trace/target.h"

struct batch_reader {
    struct arena arena; /* owns the events */
    const struct target *target;
    struct events events;
    struct set paths;               /* so that each is spelled out once */
    VEC(struct recent_span) recent; /* candidates for the breakdown of pauses still to come */
};

struct batch_reader *batch_reader_new(const struct target *target, uint64_t min_pause_ns);
void batch_reader_free(struct batch_reader *reader);

typedef void pause_handler(void *context, const struct process_stats *labels,
                           const struct pause_event *pause);

/* The handler, which may be NULL, gets each pause of at least events.min_pause_ns. */
void batches_read(struct batch_reader *reader, const struct gct_batch *batch,
                  const struct gct_record *records, size_t count, pause_handler *on_pause,
                  void *context);
