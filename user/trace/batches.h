/* From one target's batches of records to events. */
#pragma once

#include "gctrace/thread.h"
#include "model/snapshot.h"
#include "trace/target.h"

struct batch_reader {
    struct arena arena; /* owns the events */
    const struct target *target;
    struct events events;
    void *paths;                    /* a tsearch() tree, so that each path is spelled out once */
    VEC(struct recent_span) recent; /* candidates for the breakdown of pauses still to come */
};

typedef void pause_handler(void *context, const struct process_stats *labels,
                           const struct pause_event *pause);

/* The handler, which may be NULL, gets each pause of at least events.min_pause_ns. */
void batches_read(struct batch_reader *reader, const struct gct_batch *batch,
                  const struct gct_record *records, size_t count, pause_handler *on_pause,
                  void *context);
void batches_release(struct batch_reader *reader);
