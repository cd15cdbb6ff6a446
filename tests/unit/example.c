#include "unit/example.h"

#include <ftw.h>
#include <stdlib.h>

#include "base/units.h"

struct snapshot example;

void example_release(void)
{
    snapshot_release(&example);
}

void histogram_observe(struct arena *arena, struct histogram *histogram, uint64_t ns)
{
    histogram_add_slot(arena, histogram, gct_slot_of(ns), 1);
    histogram->total_ns += ns;
    if (ns > histogram->max_ns)
        histogram->max_ns = ns;
}

struct process_stats *example_process(int pid)
{
    example.started_unix_ns = 1767268800 * NS_PER_S + 123456789;
    example.duration_ns = 10 * NS_PER_S;
    return vec_push(&example.arena, &example.processes,
                    {.labels.pid = pid,
                     .labels.name = "python3",
                     .labels.command = "python3 app.py",
                     .labels.runtime = "cpython",
                     .duration_ns = example.duration_ns,
                     .has_collections = true,
                     .has_pauses = true,
                     .modes.hot_coverage = 1});
}

struct phase_stats *example_span(struct process_stats *process, const char *path, const char *kind,
                                 uint64_t ns)
{
    struct phase_stats *phase = process_phase(&example.arena, process, path, kind);
    histogram_observe(&example.arena, &phase->spans, ns);
    phase->self_ns += ns;
    return phase;
}

struct process_stats *example_busy_process(void)
{
    struct arena *arena = &example.arena;
    struct process_stats *process = example_process(4242);
    for (int i = 0; i < 3; i++) {
        example_span(process, "collect", "gen0", NS_PER_MS)->role = GCT_ROLE_PAUSE;
        histogram_observe(arena, &process->pauses, NS_PER_MS);
    }
    example_span(process, "collect", "gen2", 100 * NS_PER_MS)->self_ns = 10 * NS_PER_MS;
    example_span(process, "collect/mark", "gen2", 30 * NS_PER_MS);
    example_span(process, "collect/sweep", "gen2", 60 * NS_PER_MS)->coverage = 1.0 / 3;
    vec_each(phase, &process->phases)
        phase->role = GCT_ROLE_PAUSE;
    histogram_observe(arena, &process->pauses, 100 * NS_PER_MS);
    example_span(process, "scavenge", NULL, 0);
    example_span(process, "scavenge", NULL, 5 * NS_PER_S)->role = GCT_ROLE_CONCURRENT;
    process_collections(arena, process, "gen0", NULL)->count = 2;
    process_collections(arena, process, "gen2", "explicit")->count = 1;
    process_collections(arena, process, "gen0", "explicit")->count = 1;
    histogram_merge(arena, &vec_push(arena, &process->pause_kinds, {.kind = "gen0"})->spans,
                    &process_phase(arena, process, "collect", "gen0")->spans);
    histogram_merge(
        arena,
        &vec_push(arena, &process->pause_kinds, {.kind = "gen2", .cause = "explicit"})->spans,
        &process_phase(arena, process, "collect", "gen2")->spans);
    vec_push(arena, &process->counters, {"visit_reachable", 80000, 0.25, .lower_bound = true});
    process_add_gap(arena, process, "subtract_refs", "inlined: install python3.11-dbg", 0);
    process_add_gap(arena, process, "move_unreachable", "inlined: install python3.11-dbg", 0);
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        process->lost[loss] = loss + 1;
    process->overhead.hits = 1540;
    process->overhead.estimated_ns = 2 * NS_PER_MS;
    return process;
}

struct process_stats *example_lossless_process(void)
{
    struct process_stats *process = example_busy_process();
    process->lost[GCT_MAP_FULL] = process->lost[GCT_TOO_DEEP] = 0;
    return process;
}

struct process_stats *example_sampled_process(void)
{
    struct arena *arena = &example.arena;
    struct process_stats *process = example_process(7);
    process->has_collections = process->has_pauses = process->has_unseen = true;
    process->unseen = (struct unseen_stats){.collections = 90,
                                            .collections_spread = 2,
                                            .pauses = 90,
                                            .pauses_spread = 2,
                                            .paused_ns = 90 * NS_PER_MS,
                                            .paused_spread_ns = 5 * NS_PER_MS};
    process_collections(arena, process, "gen0", NULL)->count = 100;
    for (int i = 0; i < 100; i++) {
        histogram_observe(arena, &process->pauses, NS_PER_MS);
        if (i < 10)
            example_span(process, "collect", "gen0", NS_PER_MS);
        else
            histogram_observe(arena, &process->phases.at->unseen.spans, NS_PER_MS);
    }
    histogram_merge(arena, &vec_push(arena, &process->pause_kinds, {.kind = "gen0"})->spans,
                    &process->pauses);
    struct phase_stats *phase = process->phases.at;
    phase->role = GCT_ROLE_PAUSE;
    phase->coverage = 0.1;
    phase->unseen.total_ns = phase->unseen.self_ns = process->unseen.paused_ns;
    phase->unseen.total_spread_ns = phase->unseen.self_spread_ns = process->unseen.paused_spread_ns;
    struct counter_stats *counter = process_counter(arena, process, "visit");
    counter->count = 2500;
    counter->coverage = 0.1;
    *counter_kind(arena, counter, "gen0") =
        (struct kind_calls){"gen0", 10, 2000, 90, 18000, 500, .ticks = 100, .own_ticks = 50};
    return process;
}

struct process_stats *example_add_modes(struct process_stats *process)
{
    struct arena *arena = &example.arena;
    process_phase(arena, process, "collect", "gen2")->unarmed_ns = 4 * NS_PER_MS;
    vec_push(arena, &process->counters, {"visit_decref", 10, 1, .lower_bound = false});
    vec_push(arena, &process->gauges, {"heap_after_bytes", 1 << 20});
    process->distorted.collections = 1;
    histogram_observe(arena, &process->distorted.pauses, 700 * NS_PER_MS);
    histogram_observe(arena, &process->distorted.roots, 800 * NS_PER_MS);
    vec_push(arena, &process->modes.allocations,
             {"src/app.d", 12, "work", 1000, 101000, 128000, .grown_bytes = 4096});
    vec_push(arena, &process->modes.allocations, {NULL, 0, "app+0x42", 1, 1, 16, .grown_bytes = 0});
    vec_push(arena, &process->modes.types, {"Int", 10, 400, 4000, 2, .freed_old = 0});
    vec_push(arena, &process->modes.samples, {"collect/sweep", "free_list", 50, 50 * NS_PER_MS});
    vec_push(arena, &process->modes.samples, {"collect/mark", "visit", 20, 20 * NS_PER_MS});
    vec_push(arena, &process->modes.samples, {"collect/mark", "push", 10, 10 * NS_PER_MS});
    frame_vec deep = {0}, shallow = {0};
    vec_push(arena, &deep, {"libgc.so+0x1234", NULL, 0, NULL});
    vec_push(arena, &deep, {"work", "src/app.d", 12, NULL});
    vec_push(arena, &deep, {"main", "src/app.d", 30, NULL});
    vec_push(arena, &shallow, {"main", "src/app.d", 31, NULL});
    vec_push(arena, &process->modes.stacks, {deep, 1, 100 * NS_PER_MS, NULL});
    vec_push(arena, &process->modes.stacks, {shallow, 3, 3 * NS_PER_MS, NULL});
    return process;
}

struct process_stats *example_uniform_process(const char *text, uint64_t number)
{
    struct arena *arena = &example.arena;
    struct process_stats *process = example_process(INT32_MAX);
    process->labels.name = process->labels.command = process->labels.runtime = text =
        arena_strdup(arena, text);
    process->duration_ns = process->overhead.hits = process->overhead.estimated_ns = number;
    process_collections(arena, process, text, text)->count = number;
    histogram_add_slot(arena, &process->pauses, gct_slot_of(number), number > 0);
    histogram_add_slot(arena, &process->pauses, gct_slot_of(0), number - (number > 0));
    process->pauses.total_ns = process->pauses.max_ns = number;
    const char *path = text;
    for (int depth = 0; depth < GCT_MAX_DEPTH; depth++) {
        vec_push(arena, &process->phases,
                 {path, text, (enum gct_role)(depth % GCT_ROLES), 0.1, number, number / 2,
                  .spans = process->pauses});
        path = arena_printf(arena, "%s/%s", path, text);
    }
    vec_push(arena, &process->counters, {text, number, 0.1, .lower_bound = true});
    process->distorted = (struct distorted){number, process->pauses, process->pauses};
    vec_push(arena, &process->pause_kinds, {text, text, process->pauses});
    process->has_pause_time = process->has_heap = true;
    process->pause_time =
        (struct pause_time){true, number, .minor_faults = number, .major_faults = number};
    process->heap = (struct heap){true,
                                  true,
                                  true,
                                  true,
                                  true,
                                  number,
                                  number,
                                  number,
                                  number,
                                  number,
                                  .collected_objects = number};
    vec_push(arena, &process->heap.history, {number, number, number, number});
    process->modes.hot_coverage = number % 2 ? 1 : 0.1;
    vec_push(arena, &process->modes.allocations,
             {text, (uint32_t)number, text, number, number, number, .grown_bytes = number});
    frame_vec sampled = {0};
    vec_push(arena, &sampled, {text, text, (uint32_t)number, "java"});
    vec_push(
        arena, &process->modes.allocations,
        {text, (uint32_t)number, text, number, number, number, 0, true, number, text, sampled});
    vec_push(arena, &process->modes.types,
             {text, .has_live = true, .live = number, .allocated_bytes = number,
              .live_bytes = number, .grown_bytes = number, .function = text, .file = text,
              .line = (uint32_t)number});
    vec_push(arena, &process->modes.types,
             {text, number, number, number, number, .freed_old = number});
    vec_push(arena, &process->modes.samples, {text, text, number, number});
    frame_vec frames = {0};
    vec_push(arena, &frames, {text, text, (uint32_t)number, text});
    vec_push(arena, &process->modes.stacks, {frames, number, number, text});
    process_add_gap(arena, process, text, text, 0);
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        process->lost[loss] = number;
    return process;
}

char *render_styled(const struct snapshot *snapshot, const char *format, struct style style)
{
    struct error error;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    format_choose(format, NULL, &error)->write(out, snapshot, &style);
    cr_assert_eq(fclose(out), 0);
    char *copy = arena_strdup(&example.arena, text);
    free(text);
    return copy;
}

char *render(const char *format)
{
    return render_styled(&example, format, (struct style){0});
}

uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return *seed >> 32;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
