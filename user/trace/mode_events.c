/* Single pauses and spans: for --events, and for recordings. */
#include "trace/feed.h"
#include "trace/mode.h"

#define POLL_NS (50 * NS_PER_MS)

struct listener {
    struct arena arena;
    struct event_options options;
    struct feed feed; /* of struct batch_reader */
};

static int on_batch(void *context, void *data, size_t size)
{
    const struct listener *listener = context;
    const struct gct_batch *batch = data;
    struct batch_reader *reader = feed_find(&listener->feed, batch->serial);
    if (reader)
        batches_read(reader, batch, (const struct gct_record *)(batch + 1),
                     (size - sizeof(*batch)) / sizeof(struct gct_record),
                     listener->options.on_pause, listener->options.context);
    return 0;
}

static void close_mode(void *state)
{
    struct listener *listener = state;
    feed_close(&listener->feed);
    arena_release(&listener->arena);
}

static void *open_mode(const struct mode_host *host, struct error *error)
{
    struct listener *listener = arena_new_owner(struct listener, .options = host->events);
    int map = engine_send_events(host->engine, host->events.min_pause_ns);
    if (feed_open(&listener->feed, host->loop, map, POLL_NS, on_batch, listener, error) == 0)
        return listener;
    close_mode(listener);
    return NULL;
}

static int begin(void *state, const struct target *target, const struct process *process,
                 struct error *error)
{
    (void)process, (void)error;
    struct listener *listener = state;
    feed_add(&listener->feed, target, batch_reader_new(target, listener->options.min_pause_ns));
    return 0;
}

static void collect(void *state, const struct target *target, struct arena *arena,
                    struct process_stats *stats)
{
    const struct batch_reader *reader = feed_catch_up(&((struct listener *)state)->feed, target);
    stats->events = events_since(arena, &reader->events, 0);
}

static void forget(void *state, const struct target *target)
{
    batch_reader_free(feed_remove(&((struct listener *)state)->feed, target));
}

const struct mode events_mode = {MODE_EVENTS, open_mode, close_mode, begin, collect, forget};
