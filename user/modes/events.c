/* Single pauses and spans: for --events, and for recordings. */
#include "base/units.h"
#include "modes/events_batches.h"

#define POLL_NS (50 * NS_PER_MS)
#define ANNOUNCED_AFTER_NS NS_PER_S

static int open_ring(const struct mode_run *run)
{
    return engine_send_events(run->host->engine, run->host->events.min_pause_ns);
}

static void on_batch(void *reader, const void *data, size_t size)
{
    const struct gct_batch *batch = data;
    if (batch->has_figures) {
        batches_read_figures(reader, data);
        return;
    }
    batches_read(reader, batch, (const struct gct_record *)(batch + 1),
                 (size - sizeof(*batch)) / sizeof(struct gct_record));
}

static void announce_long_pauses(void *state)
{
    struct batch_reader *reader = state;
    const struct event_options *options = reader->options;
    const struct mode_target *target = reader->target;
    if (!options->on_long_pause)
        return;
    struct arena scratch = {0};
    open_pause_vec pauses = target->open_pauses(&scratch, target->owner);
    vec_each(pause, &pauses) {
        if (pause->elapsed_ns < ANNOUNCED_AFTER_NS || pause->elapsed_ns < options->min_pause_ns ||
            pause->start_ns < reader->announced_until_ns)
            continue;
        reader->announced_until_ns = pause->start_ns + 1;
        struct process_labels labels = target->labels(target->owner);
        options->on_long_pause(options->context, &labels, pause);
    }
    arena_release(&scratch);
}

static void *begin(const struct mode_start *start, struct error *error)
{
    (void)error;
    return batch_reader_new(start->target, &start->run->host->events);
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct batch_reader *reader = state;
    stats->events = events_since(arena, &reader->events, 0);
}

static void end(void *reader)
{
    batch_reader_free(reader);
}

const struct mode events_mode = {
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_batch),
             .serial_offset = offsetof(struct gct_batch, serial),
             .period_ns = POLL_NS,
             .on_record = on_batch,
             .on_period = announce_long_pauses},
    .begin = begin,
    .collect = collect,
    .end = end,
};
