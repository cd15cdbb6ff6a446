#include "trace/feed.h"

#include <bpf/libbpf.h>
#include <errno.h>

struct feed_entry {
    uint32_t serial;
    void *state;
};

static void drain(void *context)
{
    ring_buffer__consume(((struct feed *)context)->ring);
}

int feed_open(struct feed *feed, struct loop *loop, int map, uint64_t period_ns,
              feed_handler *handler, void *context, struct error *error)
{
    *feed = (struct feed){.loop = loop, .ring = ring_buffer__new(map, handler, context, NULL)};
    if (!feed->ring)
        return fail_errno(error, errno, "cannot map a BPF ring buffer");
    if (loop_add(loop, &feed->filling, ring_buffer__epoll_fd(feed->ring), drain, feed, error) < 0)
        return -1;
    return period_ns ? loop_every(loop, &feed->ticks, period_ns, drain, feed, error) : 0;
}

void feed_close(struct feed *feed)
{
    loop_remove(feed->loop, &feed->filling);
    loop_remove(feed->loop, &feed->ticks);
    ring_buffer__free(feed->ring);
    arena_release(&feed->arena);
}

void feed_add(struct feed *feed, const struct target *target, void *state)
{
    vec_push(&feed->arena, &feed->entries, {target->shared->serial, state});
}

void *feed_find(const struct feed *feed, uint32_t serial)
{
    vec_each(entry, &feed->entries)
        if (entry->serial == serial)
            return entry->state;
    return NULL;
}

void *feed_catch_up(struct feed *feed, const struct target *target)
{
    drain(feed);
    return feed_find(feed, target->shared->serial);
}

void *feed_remove(struct feed *feed, const struct target *target)
{
    struct feed_entry *entry = feed->entries.at;
    while (entry->serial != target->shared->serial)
        entry++;
    void *state = entry->state;
    *entry = feed->entries.at[--feed->entries.len];
    return state;
}
