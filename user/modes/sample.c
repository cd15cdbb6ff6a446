/* --sample: the kernel counts a timer's hits by phase and address. This sums them by function. */
#include <bpf/bpf.h>
#include <string.h>

#include "gctrace/modes/sample.h"
#include "kernel/timers.h"
#include "model/phase_figures.h"
#include "modes/mode.h"
#include "unwind/unwinder.h"

#include "base/skeleton.h"

#include <sample.skel.h>

/* 997 a second, which keeps it out of step with work that runs every millisecond. */
#define PERIOD_NS 1003009
/* Phases that total fewer periods than this can lack samples by chance, so they get no caveat. */
#define LEAST_PERIODS 20

/* One target. */
struct sampled {
    struct arena arena;
    const struct mode_target *target;
    int counts; /* the map of all targets */
    struct unwinder *unwinder;
    timer_vec timers;
    VEC(struct gct_sample_key) keys;
};

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "sample_keys");
}

static void on_key(void *state, const void *record, size_t size)
{
    (void)size;
    struct sampled *sampled = state;
    const struct gct_sample_key *key = record;
    vec_push(&sampled->arena, &sampled->keys, *key);
    unwinder_note(sampled->unwinder, key->pc);
}

static void on_stray_key(const struct mode_run *run, const void *key)
{
    bpf_map_delete_elem(mode_map(run, "sample_counts"), key);
}

static void end(void *state)
{
    struct sampled *sampled = state;
    vec_each(key, &sampled->keys)
        bpf_map_delete_elem(sampled->counts, key);
    timers_stop(&sampled->timers);
    unwinder_free(sampled->unwinder);
    arena_release(&sampled->arena);
}

static void *begin(const struct mode_start *start, struct error *error)
{
    const struct mode_run *run = start->run;
    struct sampled *sampled = arena_new_owner(struct sampled, .target = start->target,
                                              .counts = mode_map(run, "sample_counts"));
    sampled->unwinder = unwinder_new(start->process, &run->host->planner->debug_directories, error);
    int program = bpf_program__fd(bpf_object__find_program_by_name(run->object, "on_tick"));
    if (sampled->unwinder &&
        (start->is_guest || timers_start(&sampled->arena, &sampled->timers, start->process, program,
                                         PERIOD_NS, error) == 0))
        return sampled;
    end(sampled);
    return NULL;
}

static int by_name(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return strcmp(a->path, b->path) ?: strcmp(a->function, b->function);
}

static int most_first(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return ORDER(b->count, a->count) ?: by_name(a, b);
}

static const char *path_of(struct arena *arena, const struct mode_target *target,
                           const struct gct_sample_key *key)
{
    const char *path = target->path(arena, target->owner, key->path, key->depth);
    return key->is_unarmed ? arena_printf(arena, "%s/" NOT_ARMED, path) : path;
}

/* Adds a caveat if the samples cover under half of the phases' time, which would look short. */
static void explain_unsampled(struct arena *arena, struct process_stats *stats)
{
    double phases_ns = 0, sampled_ns = 0;
    vec_each(phase, &stats->phases)
        phases_ns += (double)phase->self_ns;
    vec_each(sample, &stats->modes.samples)
        sampled_ns += (double)sample->estimated_ns;
    if (phases_ns > LEAST_PERIODS * PERIOD_NS && sampled_ns < phases_ns / 2)
        process_add_gap(
            arena, stats, "--sample",
            arena_printf(arena,
                         "its samples stand for only %s of the phases' %s. In the rest, "
                         "the thread that began the phase waited, or other threads did "
                         "the work",
                         human_duration((uint64_t)sampled_ns).text,
                         human_duration((uint64_t)phases_ns).text),
            0);
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct sampled *sampled = state;
    const struct mode_target *target = sampled->target;
    struct arena scratch = {0};
    u64_vec addresses = {0};
    vec_each(key, &sampled->keys)
        vec_push(&scratch, &addresses, key->pc);
    unwinder_prepare(sampled->unwinder, ASK_NAME, &addresses);
    VEC(struct sample) hits = {0};
    vec_each(key, &sampled->keys) {
        uint64_t count;
        if (bpf_map_lookup_elem(sampled->counts, key, &count) == 0 && count)
            vec_push(&scratch, &hits,
                     {.path = path_of(&scratch, target, key),
                      .function = unwinder_function(sampled->unwinder, key->pc),
                      .count = count});
    }
    vec_sort(&hits, by_name);
    struct sample *row = NULL;
    vec_each(hit, &hits) {
        if (!row || by_name(row, hit) != 0)
            row = vec_push(arena, &stats->modes.samples,
                           {.path = arena_strdup(arena, hit->path),
                            .function = arena_strdup(arena, hit->function)});
        row->count += hit->count;
        row->estimated_ns = row->count * PERIOD_NS;
    }
    vec_sort(&stats->modes.samples, most_first);
    explain_unsampled(arena, stats);
    unwinder_report(sampled->unwinder, "--sample", arena, stats);
    arena_release(&scratch);
}

const struct mode sample_mode = {
    .object = sample_bpf__elf_bytes,
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_sample_key),
             .serial_offset = offsetof(struct gct_sample_key, serial),
             .on_record = on_key,
             .on_stray = on_stray_key},
    .begin = begin,
    .collect = collect,
    .end = end,
};
