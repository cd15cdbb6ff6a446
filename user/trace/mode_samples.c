/*
 * --sample: the kernel counts a timer's hits by phase and address; this adds them up by function.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "gctrace/samples.h"
#include "kernel/timers.h"
#include "trace/collect.h"
#include "trace/mode.h"
#include "unwind/unwinder.h"

#include "kernel/skeleton.h"
#include "trace/feed.h"

#include <samples.skel.h>

/* 997 a second, which keeps it out of step with work that runs every millisecond. */
#define PERIOD_NS 1003009

/* One target. */
struct sampled {
    struct arena arena;
    struct unwinder *unwinder;
    timer_vec timers;
    VEC(struct gct_sample_key) keys;
};

struct samples {
    struct arena arena;
    struct mode_host host;
    struct samples_bpf *skeleton;
    int counts;
    struct feed feed; /* of struct sampled */
};

static int on_key(void *state, void *data, size_t size)
{
    const struct samples *samples = state;
    const struct gct_sample_key *key = data;
    if (size < sizeof(*key))
        return 0;
    struct sampled *sampled = feed_find(&samples->feed, key->serial);
    if (sampled) {
        vec_push(&sampled->arena, &sampled->keys, *key);
        unwinder_note(sampled->unwinder, key->pc);
    } else {
        bpf_map_delete_elem(samples->counts, key);
    }
    return 0;
}

static void close_mode(void *state)
{
    struct samples *samples = state;
    feed_close(&samples->feed);
    samples_bpf__destroy(samples->skeleton);
    arena_release(&samples->arena);
}

static int load(struct samples *samples, struct error *error)
{
    samples->skeleton = samples_bpf__open();
    if (engine_load_mode(samples->host.engine, samples->skeleton ? samples->skeleton->obj : NULL,
                         GCT_ROUTINES, error) < 0)
        return -1;
    samples->counts = bpf_map__fd(samples->skeleton->maps.sample_counts);
    return feed_open(&samples->feed, samples->host.loop,
                     bpf_map__fd(samples->skeleton->maps.sample_keys), 0, on_key, samples, error);
}

static void *open_mode(const struct mode_host *host, struct error *error)
{
    struct samples *samples = arena_new_owner(struct samples, .host = *host);
    if (load(samples, error) == 0)
        return samples;
    close_mode(samples);
    return NULL;
}

static void release(struct sampled *sampled)
{
    timers_stop(&sampled->timers);
    unwinder_free(sampled->unwinder);
    arena_release(&sampled->arena);
}

static int begin(void *state, const struct target *target, const struct process *process,
                 struct error *error)
{
    struct samples *samples = state;
    struct sampled *sampled = arena_new_owner(struct sampled);
    sampled->unwinder = unwinder_new(process, &samples->host.planner->debug_directories, error);
    int program = bpf_program__fd(samples->skeleton->progs.on_tick);
    if (!sampled->unwinder ||
        timers_start(&sampled->arena, &sampled->timers, process, program, PERIOD_NS, error) < 0) {
        release(sampled);
        return -1;
    }
    feed_add(&samples->feed, target, sampled);
    return 0;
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

static void collect(void *state, const struct target *target, struct arena *arena,
                    struct process_stats *stats)
{
    struct samples *samples = state;
    const struct sampled *sampled = feed_catch_up(&samples->feed, target);
    struct arena scratch = {0};
    VEC(struct sample) hits = {0};
    vec_each(key, &sampled->keys) {
        uint64_t count;
        if (bpf_map_lookup_elem(samples->counts, key, &count) == 0 && count)
            vec_push(&scratch, &hits,
                     {.path = collect_path(&scratch, target, key->path, key->depth),
                      .function = unwinder_function(sampled->unwinder, key->pc),
                      .count = count});
    }
    vec_sort(&hits, by_name);
    struct sample *row = NULL;
    vec_each(hit, &hits) {
        if (!row || by_name(row, hit) != 0)
            row = vec_push(arena, &stats->samples,
                           {.path = arena_strdup(arena, hit->path),
                            .function = arena_strdup(arena, hit->function)});
        row->count += hit->count;
        row->estimated_ns = row->count * PERIOD_NS;
    }
    vec_sort(&stats->samples, most_first);
    arena_release(&scratch);
}

static void forget(void *state, const struct target *target)
{
    struct samples *samples = state;
    struct sampled *sampled = feed_remove(&samples->feed, target);
    vec_each(key, &sampled->keys)
        bpf_map_delete_elem(samples->counts, key);
    release(sampled);
}

const struct mode samples_mode = {MODE_SAMPLE, open_mode, close_mode, begin, collect, forget};
