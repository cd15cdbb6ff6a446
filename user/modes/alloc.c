/* --alloc: says where a process allocates, from probes or from the runtime's own samples. */
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "model/allocations.h"
#include "modes/alloc_lines.h"
#include "modes/alloc_samples.h"
#include "modes/own_samples.h"

#include "base/skeleton.h"
#include <alloc.skel.h>

/* The routines wake us for a full batch. This picks up the rest before its code can go. */
#define DRAIN_NS (10 * NS_PER_MS)
#define WAIT_PER_COUNT 20
/* Bytes that no sample stands for get a row if they are this much, and this share of all. */
#define MANY_UNSAMPLED_BYTES 16e6
#define LARGE_UNSAMPLED_SHARE 0.1
#define HITS_FOR_A_SAMPLE 100
#define LEAST_GAUGED_SHARE 0.98

/* One target. */
struct alloc {
    struct arena arena;
    const struct mode_target *target;
    struct runtime_reader *reader;
    struct alloc_estimate estimate;
    /* A runtime is read for its stacks and sampled, or else each allocation is seen. */
    struct alloc_lines *lines;
    struct stack_table *table;
    struct alloc_samples samples;
    struct own_samples own;
    /* The runtime's own count. */
    struct gct_volume counted;
    uint64_t counted_since, counted_before, count_due_at;
};

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "events");
}

static void on_record(void *state, const void *record, size_t size)
{
    struct alloc *alloc = state;
    const struct gct_alloc_sample *sample = record;
    if (size < sizeof(*sample) && alloc->lines)
        alloc_lines_take(alloc->lines, record);
    if (size < sizeof(*sample) || !alloc->table ||
        (alloc->own.since && sample->capture.time > alloc->own.since))
        return;
    reader_refresh_for(alloc->reader, sample->capture.time, alloc->target->shared);
    alloc_samples_take(&alloc->samples, sample);
}

static void take_count(struct alloc *alloc, uint64_t bytes, uint64_t at)
{
    if (!alloc->counted_since) {
        alloc->counted_since = at;
        alloc->counted_before = bytes - (uint64_t)alloc->estimate.taken;
    }
    alloc->counted = (struct gct_volume){bytes - alloc->counted_before, at};
}

/* The heap's growth between pauses is a count only if the budget has left their probes in. */
static void read_gauges(struct alloc *alloc)
{
    const struct gct_heap heap = alloc->target->shared->heap;
    if (heap.used_at)
        take_count(alloc, heap.allocated, heap.used_at);
    if (!heap.used_at ||
        (double)heap.allocated_ns <
            LEAST_GAUGED_SHARE * (double)gained(heap.used_at, alloc->counted_since))
        alloc->counted.at = 0;
}

static void read_count(struct alloc *alloc, uint64_t now)
{
    struct runtime_reader *reader = alloc->reader;
    const struct runtime *runtime = reader->process.runtime;
    const struct gct_target *shared = alloc->target->shared;
    uint64_t bytes;
    if (shared->allocated.at)
        alloc->counted = shared->allocated;
    if (reader->counts_by_gauges)
        read_gauges(alloc);
    if (!runtime->read_allocated || !reader->layout || reader->is_gone ||
        now < alloc->count_due_at || !runtime->read_allocated(reader, &bytes))
        return;
    take_count(alloc, bytes, reader->refreshed_at);
    alloc->count_due_at = now + gained(monotonic_ns(), now) * WAIT_PER_COUNT;
}

static void catch_up(struct alloc *alloc, bool is_last)
{
    const struct mode_target *target = alloc->target;
    uint64_t now = monotonic_ns();
    reader_refresh_for(alloc->reader, now, target->shared);
    own_samples_read(&alloc->own, false);
    if (!alloc->own.since)
        read_count(alloc, now);
    if (!*target->began)
        return;
    if (alloc->own.since) {
        target->rest_gates(target->owner, GCT_ALLOCATION_GATES);
        return;
    }
    struct alloc_measures measures = {.has_own = alloc->counted.at,
                                      .own_bytes = (double)(int64_t)alloc->counted.bytes,
                                      .is_last = is_last};
    for (unsigned i = 0; i < ALLOC_GATES; i++)
        measures.gates[i] = target->gate_times(target->owner, GCT_LARGE_GATE + i);
    measures.own_age_ns = gained(measures.gates->end, alloc->counted.at);
    alloc_estimate_fill(&alloc->estimate, &measures);
}

static void tick(void *state)
{
    struct alloc *alloc = state;
    if (alloc->target->shared->live)
        catch_up(alloc, false);
}

/* What the process allocates from now on is no part of the trace. */
static void wind_down(void *state)
{
    struct alloc *alloc = state;
    reader_refresh(alloc->reader, monotonic_ns());
    own_samples_read(&alloc->own, true);
    alloc->count_due_at = 0;
    catch_up(alloc, false);
    alloc->count_due_at = UINT64_MAX;
}

static void end(void *state)
{
    struct alloc *alloc = state;
    alloc_lines_free(alloc->lines);
    if (alloc->table)
        stack_table_free(alloc->table);
    reader_free(alloc->reader);
    arena_release(&alloc->own.arena);
    arena_release(&alloc->samples.arena);
    arena_release(&alloc->estimate.arena);
    arena_release(&alloc->arena);
}

static void *begin(const struct mode_start *start, struct error *error)
{
    struct alloc *alloc = arena_new_owner(struct alloc, .target = start->target,
                                          .reader = reader_new(start->process, start->runtime));
    if (start->runtime.runtime->is_sampled)
        alloc->table = stack_table_new(start->process, alloc->reader, STACKS_OF_ALLOCATIONS,
                                       &start->run->host->planner->debug_directories, error);
    else
        alloc->lines = alloc_lines_new(start, &alloc->estimate, error);
    if (!alloc->table && !alloc->lines) {
        end(alloc);
        return NULL;
    }
    alloc->samples = (struct alloc_samples){&alloc->estimate, alloc->reader, .table = alloc->table};
    alloc->own = (struct own_samples){alloc->reader, .table = alloc->table};
    reader_refresh_for(alloc->reader, monotonic_ns(), start->target->shared);
    own_samples_read(&alloc->own, false);
    read_count(alloc, monotonic_ns());
    return alloc;
}

static void add_own_samples(const struct alloc *alloc, struct arena *arena, allocation_vec *rows)
{
    vec_each(each, &alloc->own.all) {
        const struct own_sample *first = &(*each)->first, *latest = &(*each)->latest;
        if (latest->samples <= first->samples)
            continue;
        struct stack_stats stack = stack_table_row(alloc->table, arena, (*each)->stack, true);
        vec_push(arena, rows,
                 allocation_of_stack(&stack, latest->allocated - first->allocated,
                                     latest->allocated_bytes - first->allocated_bytes,
                                     latest->samples - first->samples));
    }
}

static void add_unsampled(const struct alloc *alloc, struct arena *arena,
                          struct process_stats *stats)
{
    const struct alloc_estimate *estimate = &alloc->estimate;
    const char *reason = alloc->reader->hidden_by;
    bool are_many = estimate->unsampled > MANY_UNSAMPLED_BYTES &&
                    estimate->unsampled > LARGE_UNSAMPLED_SHARE * (double)alloc->counted.bytes;
    if (are_many && !alloc->own.since)
        vec_push(arena, &stats->modes.allocations,
                 {.function = NOT_SAMPLED,
                  .requested_bytes = (uint64_t)estimate->unsampled,
                  .allocated_bytes = (uint64_t)estimate->unsampled,
                  .is_estimated = true});
    if (reason && (are_many || estimate->streams[ALLOC_GATES - 1].filled_ns))
        process_add_gap(arena, stats, "--alloc", reason, 0);
}

static void collect_samples(struct alloc *alloc, struct arena *arena, struct process_stats *stats)
{
    const char *failure = alloc->reader->layout ? NULL : alloc->reader->failure.what;
    if (!failure && !alloc->own.all.len && !alloc->samples.sites.len &&
        alloc->target->shared->gates[GCT_SMALL_GATE].hits > HITS_FOR_A_SAMPLE)
        failure = "this build's allocator is not laid out as those of its release usually are";
    if (failure) {
        process_add_gap(arena, stats, "--alloc", failure, 0);
        return;
    }
    stack_table_prepare(alloc->table);
    alloc_samples_collect(&alloc->samples, arena, &stats->modes.allocations);
    add_own_samples(alloc, arena, &stats->modes.allocations);
    add_unsampled(alloc, arena, stats);
    stack_table_report(alloc->table, "--alloc", arena, stats);
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    struct alloc *alloc = state;
    if (!alloc->target->shared->live)
        catch_up(alloc, true);
    if (alloc->lines)
        alloc_lines_collect(alloc->lines, arena, stats);
    else
        collect_samples(alloc, arena, stats);
    allocations_merge(&stats->modes.allocations);
    allocations_add_types(arena, &stats->modes);
    stats->modes.hot_coverage =
        MIN(stats->modes.hot_coverage,
            1 - (double)MIN(alloc->estimate.unfilled_ns, stats->duration_ns) /
                    (double)MAX(stats->duration_ns, 1));
}

const struct mode alloc_mode = {
    .object = alloc_bpf__elf_bytes,
    .needs_loops = true,
    .absent = "no allocation site is known in this process: --alloc covers HotSpot, Go, Node 20 "
              "and later, D and Boehm's collector, in builds that have their symbols; `gctrace "
              "list --alloc` shows what was looked for",
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_alloc_event),
             .serial_offset = offsetof(struct gct_alloc_event, serial),
             .period_ns = DRAIN_NS,
             .on_record = on_record,
             .on_period = tick},
    .begin = begin,
    .wind_down = wind_down,
    .collect = collect,
    .end = end,
};
