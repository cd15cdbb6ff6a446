#include "modes/types_live.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"

/* A launched program is gone by the end of its trace, so it is counted while it runs. */
#define LEAST_WAIT_NS (200 * NS_PER_MS)
#define WAIT_PER_WALK 10
/* A collection takes objects off the runtime's lists. A pause this short hides only young ones. */
#define YOUNG_PAUSE_NS NS_PER_MS
/* For a last count, after the trace has ended. It is enough for some 30 million objects. */
#define LAST_COUNT_NS (3 * NS_PER_S)
#define IN_COLLECTION "a collection was under way each time that gctrace looked"
#define LAST_TRIES 20
#define LAST_WAIT_US 50000
/* A short pause seems long if its thread has lost its CPU, perhaps to gctrace. */
#define WIND_DOWN_NS (50 * NS_PER_MS)
#define WIND_DOWN_POLL_US 500

/* One count of the objects. Until its thread is joined, others may touch only `give_up`. */
struct live_walk {
    struct arena arena;
    const struct live_count *live;
    pthread_t thread;
    _Atomic bool give_up;
    uint64_t began, ended;
    bool is_whole;
    live_vec types;
    struct error failure;
};

void live_begin(struct live_count *live, const struct mode_start *start)
{
    const struct runtime *runtime = start->runtime.runtime;
    live->is_on = runtime->count_live || runtime->sample_heap;
    live->target = start->target;
    live->code = *start->main_files.at;
    error_set(&live->failure, 0, "the process ended before they could be counted");
    if (live->is_on)
        live->reader = reader_new(start->process, start->runtime);
}

/* Any thread may call this. Without probes no pause is seen to end, so it then returns false. */
static bool is_in_long_pause(const struct live_count *live)
{
    for (size_t i = 0; live->target->shared->live && i < GCT_OPEN_PAUSES; i++) {
        uint64_t start =
            __atomic_load_n(&live->target->shared->open_pauses[i].start, __ATOMIC_RELAXED);
        if (start && gained(monotonic_ns(), start) > YOUNG_PAUSE_NS)
            return true;
    }
    return false;
}

static bool ended_in_long_pause(const struct live_count *live)
{
    struct arena scratch = {0};
    open_pause_vec pauses = live->target->open_pauses(&scratch, live->target->owner);
    bool is_long = pauses.len && pauses.at->elapsed_ns > YOUNG_PAUSE_NS;
    arena_release(&scratch);
    return is_long;
}

static bool is_running(const struct live_count *live)
{
    return live->target->shared->exited_at == 0 &&
           memory_read(live->reader->process.memory, live->code, &(char){0}, 1);
}

static int count(struct live_walk *walk)
{
    struct runtime_reader *reader = walk->live->reader;
    const struct runtime *runtime = reader->process.runtime;
    if (runtime->count_live)
        return runtime->count_live(&walk->arena, &reader->process, &walk->give_up, &walk->types,
                                   &walk->failure);
    reader->give_up = &walk->give_up;
    if (reader_refresh(reader, monotonic_ns()))
        return runtime->sample_heap(&walk->arena, reader, &walk->types, &walk->failure);
    walk->failure = reader->failure;
    return -1;
}

static void *walk_once(void *context)
{
    struct live_walk *walk = context;
    const struct live_count *live = walk->live;
    error_set(&walk->failure, 0, IN_COLLECTION);
    walk->is_whole =
        !is_in_long_pause(live) && count(walk) == 0 && !is_in_long_pause(live) && is_running(live);
    walk->ended = monotonic_ns();
    return NULL;
}

static bool is_hopeless(const struct live_count *live)
{
    return live->failure.code == E2BIG || live->failure.code == ENOTSUP;
}

static int by_name(const void *a, const void *b)
{
    return text_order(((const struct live_type *)a)->name, ((const struct live_type *)b)->name);
}

/* Types can share a name. */
static void merge_types(live_vec *types)
{
    vec_sort(types, by_name);
    size_t kept = 0;
    vec_each(type, types) {
        if (kept && by_name(&types->at[kept - 1], type) == 0) {
            types->at[kept - 1].count += type->count;
            types->at[kept - 1].bytes += type->bytes;
        } else {
            types->at[kept++] = *type;
        }
    }
    types->len = kept;
}

/* False if the process has gone, or its objects can never be counted. */
static bool start_walk(struct live_count *live)
{
    if (is_hopeless(live) || !is_running(live))
        return false;
    struct live_walk *walk =
        arena_new_owner(struct live_walk, .live = live, .began = monotonic_ns());
    int code = thread_start(&walk->thread, walk_once, walk);
    if (code) {
        error_set(&live->failure, code, "cannot start the thread that counts them");
        arena_release(&walk->arena);
    }
    live->walk = code ? NULL : walk;
    return !code;
}

/* Takes the result of the walk under way, if that ends by this time. */
static void take_walk(struct live_count *live, uint64_t until)
{
    struct live_walk *walk = live->walk;
    if (!walk || !thread_join_by(walk->thread, until))
        return;
    live->walk = NULL;
    uint64_t took_ns = walk->ended - walk->began;
    live->due_at =
        walk->ended + MAX(LEAST_WAIT_NS, walk->is_whole ? took_ns * WAIT_PER_WALK : took_ns);
    if (!walk->is_whole) {
        live->failure = walk->failure;
        arena_release(&walk->arena);
        return;
    }
    arena_release(&live->arena);
    merge_types(&walk->types);
    *(live->counted_at ? &live->arena : &live->first_arena) = walk->arena;
    live->first = live->counted_at ? live->first : walk->types;
    live->types = walk->types;
    live->counted_at = walk->ended;
    live->took_ns = took_ns;
}

/* Lets the walk under way go on until this time at the latest. */
static void finish_walk(struct live_count *live, uint64_t until)
{
    while (live->walk) {
        uint64_t now = monotonic_ns();
        live->walk->give_up = now >= until || stop_is_overdue(STOP_WORK_NS);
        take_walk(live, now + STOP_POLL_MS * NS_PER_MS);
    }
}

void live_tick(struct live_count *live)
{
    take_walk(live, 0);
    if (live->is_on && !live->walk && live->target->shared->live && monotonic_ns() >= live->due_at)
        start_walk(live);
}

void live_wind_down(const struct live_count *live)
{
    uint64_t until = monotonic_ns() + WIND_DOWN_NS;
    while (live->is_on && !live->counted_at && monotonic_ns() < until &&
           !stop_is_overdue(STOP_WORK_NS) && is_running(live) && is_in_long_pause(live))
        usleep(WIND_DOWN_POLL_US);
}

static void count_for_the_last_time(struct live_count *live)
{
    uint64_t until = monotonic_ns() + LAST_COUNT_NS;
    if (ended_in_long_pause(live)) {
        finish_walk(live, 0);
        if (is_running(live) && !is_hopeless(live))
            error_set(&live->failure, 0, IN_COLLECTION);
        return;
    }
    finish_walk(live, live->counted_at ? 0 : until);
    for (int tries = 0; tries < LAST_TRIES && monotonic_ns() + live->took_ns < until &&
                        !stop_is_overdue(STOP_WORK_NS) && start_walk(live);
         tries++) {
        uint64_t before = live->counted_at;
        finish_walk(live, until);
        if (live->counted_at != before || (before && !live->reader->process.runtime->sample_heap))
            return;
        usleep(LAST_WAIT_US);
    }
}

static struct type_stats *row_named(struct arena *arena, struct process_stats *stats,
                                    const char *name)
{
    vec_each(row, &stats->modes.types)
        if (text_equal(row->name, name))
            return row;
    return vec_push(arena, &stats->modes.types,
                    {.name = arena_strdup(arena, name), .has_garbage = true});
}

static void add_sampled(const struct live_count *live, struct arena *arena,
                        struct process_stats *stats)
{
    vec_each(type, &live->types) {
        const struct live_type *first =
            live->first.len ? bsearch(type, live->first.at, live->first.len, sizeof(*type), by_name)
                            : NULL;
        vec_push(arena, &stats->modes.types,
                 {.name = arena_strdup(arena, type->name),
                  .has_live = true,
                  .live = type->count,
                  .live_bytes = type->bytes,
                  .grown_bytes = gained(type->bytes, first ? first->bytes : 0)});
    }
}

void live_collect(struct live_count *live, struct arena *arena, struct process_stats *stats)
{
    if (!live->is_on)
        return;
    take_walk(live, 0);
    if (!live->target->shared->live)
        count_for_the_last_time(live);
    else if (!live->counted_at && live->walk)
        error_set(&live->failure, 0, "the first count is still under way");
    if (!live->counted_at)
        process_add_gap(arena, stats, "--types",
                        arena_printf(arena, "live objects are not counted: %s",
                                     error_text(arena, &live->failure)),
                        0);
    if (live->reader->process.runtime->sample_heap) {
        add_sampled(live, arena, stats);
        return;
    }
    vec_each(type, &live->types)
        row_named(arena, stats, type->name)->live += type->count;
    vec_each(row, &stats->modes.types) {
        row->has_garbage = true;
        row->has_live = live->counted_at;
    }
    /* Garbage is counted at the probe of an inner phase, so only while the phases are armed. */
    stats->modes.hot_coverage = 1;
    vec_each(phase, &stats->phases)
        stats->modes.hot_coverage = MIN(stats->modes.hot_coverage, phase->coverage);
}

void live_end(struct live_count *live)
{
    finish_walk(live, 0);
    reader_free(live->reader);
    arena_release(&live->first_arena);
    arena_release(&live->arena);
}
