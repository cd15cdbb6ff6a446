/* Single pauses and spans: for --events, and for recordings. */
#include <bpf/libbpf.h>
#include <errno.h>

#include "trace/batches.h"
#include "trace/mode.h"

#define POLL_NS (50 * NS_PER_MS)

struct listener {
    struct arena arena;
    struct mode_host host;
    struct ring_buffer *ring;
    struct watch filling, ticks;
    VEC(struct batch_reader *) readers;
};

static struct batch_reader **find_reader(const struct listener *listener, uint32_t serial)
{
    vec_each(reader, &listener->readers)
        if ((*reader)->target->shared->serial == serial)
            return reader;
    return NULL;
}

static int on_batch(void *context, void *data, size_t size)
{
    const struct listener *listener = context;
    const struct gct_batch *batch = data;
    struct batch_reader **reader = find_reader(listener, batch->serial);
    if (reader)
        batches_read(*reader, batch, (const struct gct_record *)(batch + 1),
                     (size - sizeof(*batch)) / sizeof(struct gct_record),
                     listener->host.events.on_pause, listener->host.events.context);
    return 0;
}

static void drain(void *context)
{
    ring_buffer__consume(((struct listener *)context)->ring);
}

static void close_listener(void *state)
{
    struct listener *listener = state;
    loop_remove(listener->host.loop, &listener->filling);
    loop_remove(listener->host.loop, &listener->ticks);
    ring_buffer__free(listener->ring);
    arena_release(&listener->arena);
}

static void *open_listener(const struct mode_host *host, struct error *error)
{
    struct arena arena = {0};
    struct listener *listener = arena_new(&arena, struct listener);
    *listener = (struct listener){.arena = arena, .host = *host};
    listener->ring = ring_buffer__new(engine_send_events(host->engine, host->events.min_pause_ns),
                                      on_batch, listener, NULL);
    if (!listener->ring)
        error_set(error, errno, "cannot map the buffer of events");
    else if (loop_add(host->loop, &listener->filling, ring_buffer__epoll_fd(listener->ring), drain,
                      listener, error) == 0 &&
             loop_every(host->loop, &listener->ticks, POLL_NS, drain, listener, error) == 0)
        return listener;
    close_listener(listener);
    return NULL;
}

static int begin(void *state, const struct target *target, const struct process *process,
                 struct error *error)
{
    struct listener *listener = state;
    struct batch_reader *reader = arena_new(&listener->arena, struct batch_reader);
    (void)process, (void)error;
    *reader = (struct batch_reader){.target = target,
                                    .events = {.recorded = true,
                                               .min_pause_ns = listener->host.events.min_pause_ns,
                                               .complete_until_ns = UINT64_MAX}};
    vec_push(&listener->arena, &listener->readers, reader);
    return 0;
}

static void collect(void *state, const struct target *target, struct arena *arena,
                    struct process_stats *stats)
{
    drain(state);
    stats->events = events_since(arena, &(*find_reader(state, target->shared->serial))->events, 0);
}

static void forget(void *state, const struct target *target)
{
    struct listener *listener = state;
    struct batch_reader **reader = find_reader(listener, target->shared->serial);
    batches_release(*reader);
    arena_drop(&listener->arena, *reader);
    *reader = listener->readers.at[--listener->readers.len];
}

const struct mode events_mode = {MODE_EVENTS, open_listener, close_listener,
                                 begin,       collect,       forget};
