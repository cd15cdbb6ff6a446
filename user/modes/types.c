/* --types: the totals that a runtime's routines keep for each type, and what is in its heap. */
#include <bpf/bpf.h>

#include "base/units.h"
#include "gctrace/modes/types.h"
#include "model/types.h"
#include "modes/types_live.h"
#include "modes/types_sampled.h"

#include "base/skeleton.h"
#include <types.skel.h>

#define TICK_NS (100 * NS_PER_MS)

/* One target. */
struct types {
    struct arena arena;
    int map; /* of all targets */
    uint32_t serial;
    struct live_count live;
    struct own_samples own;
};

typedef VEC(struct gct_type_key) key_vec;

static void *begin(const struct mode_start *start, struct error *error)
{
    struct types *types = arena_new_owner(struct types, .map = mode_map(start->run, "types"),
                                          .serial = start->target->serial);
    if (sampled_begin(&types->own, start, error) < 0) {
        sampled_end(&types->own);
        arena_release(&types->arena);
        return NULL;
    }
    live_begin(&types->live, start);
    return types;
}

static void tick(void *state)
{
    struct types *types = state;
    live_tick(&types->live);
    sampled_read(&types->own, false);
}

static void wind_down(void *state)
{
    struct types *types = state;
    live_wind_down(&types->live);
    sampled_read(&types->own, true);
}

static key_vec keys_of(struct arena *arena, const struct types *types)
{
    key_vec keys = {0};
    struct gct_type_key key;
    for (const void *last = NULL; bpf_map_get_next_key(types->map, last, &key) == 0; last = &key)
        if (key.serial == types->serial)
            vec_push(arena, &keys, key);
    return keys;
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    struct types *types = state;
    key_vec keys = keys_of(arena, types);
    vec_each(key, &keys) {
        struct gct_type_counts counts;
        if (bpf_map_lookup_elem(types->map, key, &counts) < 0)
            continue;
        vec_push(
            arena, &stats->modes.types,
            {.name = *key->name ? arena_strndup(arena, key->name, sizeof(key->name) - 1) : "<anon>",
             .promoted = counts.promoted,
             .promoted_bytes = counts.promoted_bytes,
             .freed_young = counts.freed_young,
             .freed_aged = counts.freed_aged,
             .freed_old = counts.freed_old,
             .garbage = counts.garbage});
    }
    arena_drop(arena, keys.at);
    live_collect(&types->live, arena, stats);
    sampled_collect(&types->own, arena, stats);
    types_merge(&stats->modes);
}

static void end(void *state)
{
    struct types *types = state;
    key_vec keys = keys_of(&types->arena, types);
    vec_each(key, &keys)
        bpf_map_delete_elem(types->map, key);
    live_end(&types->live);
    sampled_end(&types->own);
    arena_release(&types->arena);
}

static bool needs_no_sites(const struct runtime *runtime)
{
    return runtime->sample_heap || runtime->read_own_samples;
}

const struct mode types_mode = {
    .object = types_bpf__elf_bytes,
    .needs_loops = true,
    .absent = "objects can be counted by type only in HotSpot, Go, Node, MoarVM, and a CPython "
              "with the GIL whose delete_garbage is found",
    .needs_no_sites = needs_no_sites,
    .ring = {.period_ns = TICK_NS, .on_period = tick},
    .begin = begin,
    .wind_down = wind_down,
    .collect = collect,
    .end = end,
};
