#include "modes/modes.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "modes/object.h"

#define MODE_ADDRESS(id, name, rules) [id] = &name##_mode,
static const struct mode *const known[TRACE_MODES] = {EACH_MODE(MODE_ADDRESS)};

/* One target, in one mode. */
struct entry {
    struct arena arena;
    struct mode_target target;
    void *state;
    const char *failure;
    const char *other_tool;
};

struct open_mode {
    struct arena arena;
    enum trace_mode id;
    const struct mode *mode;
    struct mode_run run;
    struct ring_buffer *ring;
    struct watch filling, ticks;
    VEC(struct entry *) entries;
};

static struct entry **find(const struct open_mode *open, uint32_t serial)
{
    vec_each(entry, &open->entries)
        if ((*entry)->target.serial == serial)
            return entry;
    return NULL;
}

static int deliver(void *context, void *record, size_t size)
{
    const struct open_mode *open = context;
    const struct mode_ring *ring = &open->mode->ring;
    if (size < ring->least_size)
        return 0;
    uint32_t serial;
    memcpy(&serial, (const char *)record + ring->serial_offset, sizeof(serial));
    struct entry **entry = find(open, serial);
    if (entry && (*entry)->state)
        ring->on_record((*entry)->state, record, size);
    else if (ring->on_stray)
        ring->on_stray(&open->run, record);
    return 0;
}

static void drain(void *context)
{
    const struct open_mode *open = context;
    if (open->ring)
        ring_buffer__consume(open->ring);
}

static void tick(void *context)
{
    const struct open_mode *open = context;
    drain(context);
    vec_each(entry, &open->entries)
        if ((*entry)->state && open->mode->ring.on_period)
            open->mode->ring.on_period((*entry)->state);
}

static int open_ring(struct open_mode *open, struct error *error)
{
    const struct mode_ring *ring = &open->mode->ring;
    struct loop *loop = open->run.host->loop;
    if (ring->period_ns && loop_every(loop, &open->ticks, ring->period_ns, tick, open, error) < 0)
        return -1;
    if (!ring->open)
        return 0;
    open->ring = ring_buffer__new(ring->open(&open->run), deliver, open, NULL);
    if (!open->ring)
        return fail_errno(error, errno, "cannot map a BPF ring buffer");
    return loop_add(loop, &open->filling, ring_buffer__epoll_fd(open->ring), drain, open, error);
}

int modes_open(struct modes *modes, const struct mode_host *host, struct error *error)
{
    modes->host = *host;
    for (enum trace_mode id = 0; id < TRACE_MODES; id++) {
        if (!known[id] || !(host->planner->modes >> id & 1))
            continue;
        struct open_mode *open = arena_new_owner(struct open_mode, .id = id, .mode = known[id],
                                                 .run.host = &modes->host);
        vec_push(&modes->arena, &modes->open, open);
        if (object_load(&open->run, id, open->mode, error) < 0 || open_ring(open, error) < 0)
            return -1;
    }
    return 0;
}

void modes_close(struct modes *modes)
{
    vec_each(open, &modes->open) {
        loop_remove(modes->host.loop, &(*open)->filling);
        loop_remove(modes->host.loop, &(*open)->ticks);
        ring_buffer__free((*open)->ring);
        bpf_object__close((*open)->run.object);
        arena_release(&(*open)->arena);
    }
    arena_release(&modes->arena);
}

/* The runtime's own command for what the mode cannot see in it; or NULL. */
static const char *other_tool(struct arena *arena, const struct mode_start *start,
                              enum trace_mode id)
{
    const char *runtime = NULL;
    vec_each(plan, &start->plans)
        runtime = runtime ?: (*plan)->runtime;
    const struct hints *hints = catalog_hints(start->run->host->planner->catalog, runtime);
    return hints_offer(hints, id) ? NULL
                                  : hints_with_pid(arena, hints->next[id], start->process->pid);
}

static void begin(struct open_mode *open, struct mode_start start)
{
    struct entry *entry = arena_new_owner(struct entry, .target = *start.target);
    start.run = &open->run;
    start.target = &entry->target;
    struct error error;
    if (object_accept(open->id, open->mode, &start, &error) < 0 ||
        (open->mode->begin && !(entry->state = open->mode->begin(&start, &error))))
        entry->failure = error_text(&entry->arena, &error);
    entry->other_tool = other_tool(&entry->arena, &start, open->id);
    vec_push(&open->arena, &open->entries, entry);
}

void modes_begin(const struct modes *modes, const struct mode_start *start)
{
    vec_each(open, &modes->open)
        begin(*open, *start);
}

void modes_deliver(const struct modes *modes, enum trace_mode mode, void *record, size_t size)
{
    vec_each(open, &modes->open) {
        if ((*open)->id == mode) {
            drain(*open);
            deliver(*open, record, size);
        }
    }
}

void modes_wind_down(const struct modes *modes, uint32_t serial)
{
    vec_each(open, &modes->open) {
        drain(*open);
        const struct entry *entry = *find(*open, serial);
        if (entry->state && (*open)->mode->wind_down)
            (*open)->mode->wind_down(entry->state);
    }
}

void modes_collect(const struct modes *modes, uint32_t serial, struct arena *arena,
                   struct process_stats *stats)
{
    vec_each(open, &modes->open) {
        drain(*open);
        const struct entry *entry = *find(*open, serial);
        const char *lack =
            entry->other_tool
                ? arena_printf(arena,
                               "gctrace cannot read this runtime's frames or objects: try `%s`",
                               entry->other_tool)
                : entry->failure;
        if (lack)
            process_add_gap(arena, stats, arena_printf(arena, "--%s", mode_names[(*open)->id]),
                            lack, 0);
        if (!entry->failure && (*open)->mode->collect)
            (*open)->mode->collect(entry->state, arena, stats);
    }
}

void modes_end(const struct modes *modes, uint32_t serial)
{
    vec_each(open, &modes->open) {
        struct entry **place = find(*open, serial), *entry = *place;
        *place = (*open)->entries.at[--(*open)->entries.len];
        if (entry->state && (*open)->mode->end)
            (*open)->mode->end(entry->state);
        arena_release(&entry->arena);
    }
}
