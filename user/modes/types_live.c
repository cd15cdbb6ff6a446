#include "modes/types_live.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

/* A launched program is gone by the end of its trace, so it is counted while it runs. */
#define LEAST_WAIT_NS (200 * NS_PER_MS)
#define WAIT_PER_WALK 10
/* Objects are missing from the lists during a collection. In a short one, only young ones. */
#define LONG_PAUSE_NS NS_PER_MS
#define LAST_TRIES 20
#define LAST_WAIT_US 50000

void live_begin(struct live_count *live, struct arena *arena, const struct mode_start *start)
{
    live->interpreter = mode_interpreter(start, arena, &live->process);
    live->target = start->target;
    error_set(&live->failure, 0, "the process ended before they could be counted");
    if (live->interpreter && !live->interpreter->count_live) {
        file_close(&live->process.memory);
        live->interpreter = NULL;
    }
}

static bool is_in_long_pause(const struct live_count *live)
{
    struct arena scratch = {0};
    open_pause_vec pauses = live->target->open_pauses(&scratch, live->target->owner);
    bool is_long = pauses.len && pauses.at->elapsed_ns > LONG_PAUSE_NS;
    arena_release(&scratch);
    return is_long;
}

static bool is_running(const struct live_count *live)
{
    return live->target->shared->exited_at == 0 &&
           interpreted_read(&live->process, interpreted_address(&live->process, 0), &(char){0}, 1);
}

static bool count(struct live_count *live)
{
    struct arena arena = {0};
    live_vec types = {0};
    uint64_t began = monotonic_ns();
    error_set(&live->failure, 0, "a collection was under way each time that gctrace looked");
    bool whole =
        !is_in_long_pause(live) &&
        live->interpreter->count_live(&arena, &live->process, &types, &live->failure) == 0 &&
        !is_in_long_pause(live);
    uint64_t now = monotonic_ns();
    live->due_at = now + MAX(LEAST_WAIT_NS, whole ? (now - began) * WAIT_PER_WALK : now - began);
    if (!whole) {
        arena_release(&arena);
        return false;
    }
    arena_release(&live->arena);
    live->arena = arena;
    live->types = types;
    live->counted_at = now;
    return true;
}

void live_tick(struct live_count *live)
{
    if (live->interpreter && monotonic_ns() >= live->due_at && is_running(live))
        count(live);
}

static struct type_stats *row_named(struct arena *arena, struct process_stats *stats,
                                    const char *name)
{
    vec_each(row, &stats->types)
        if (text_equal(row->name, name))
            return row;
    return vec_push(arena, &stats->types, {.name = arena_strdup(arena, name), .has_garbage = true});
}

void live_collect(struct live_count *live, struct arena *arena, struct process_stats *stats)
{
    if (!live->interpreter)
        return;
    for (int tries = 0; tries < LAST_TRIES && is_running(live) && !count(live) && !live->counted_at;
         tries++)
        usleep(LAST_WAIT_US);
    if (!live->counted_at)
        process_add_missing(
            arena, stats, "--types",
            arena_printf(arena, "live objects are not counted: %s", live->failure.what));
    vec_each(type, &live->types)
        row_named(arena, stats, type->name)->live += type->count;
    vec_each(row, &stats->types) {
        row->has_garbage = true;
        row->has_live = live->counted_at;
    }
    /* Garbage is counted at a step, and so only while those are armed. */
    stats->hot_coverage = 1;
    vec_each(phase, &stats->phases)
        stats->hot_coverage = MIN(stats->hot_coverage, phase->coverage);
}

void live_end(struct live_count *live)
{
    if (live->interpreter)
        file_close(&live->process.memory);
    arena_release(&live->arena);
}
