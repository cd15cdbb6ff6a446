/* --types: reads the totals that a runtime's routines keep for each type. */
#include <bpf/bpf.h>

#include "base/text.h"
#include "base/units.h"
#include "gctrace/modes/types.h"
#include "modes/types_live.h"

#include "base/skeleton.h"
#include <types.skel.h>

#define TICK_NS (100 * NS_PER_MS)

/* One target. */
struct types {
    struct arena arena;
    int map; /* of all targets */
    uint32_t serial;
    struct live_count live;
};

typedef VEC(struct gct_type_key) key_vec;

static void *begin(const struct mode_start *start, struct error *error)
{
    (void)error;
    struct types *types = arena_new_owner(struct types, .map = mode_map(start->run, "types"),
                                          .serial = start->target->serial);
    live_begin(&types->live, start);
    return types;
}

static void tick(void *state)
{
    live_tick(&((struct types *)state)->live);
}

static void wind_down(void *state)
{
    live_wind_down(&((struct types *)state)->live);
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

static uint64_t objects(const struct type_stats *type)
{
    return type->promoted + type->freed_young + type->freed_aged + type->freed_old + type->garbage +
           type->live;
}

static int most_objects_first(const void *left, const void *right)
{
    const struct type_stats *a = left, *b = right;
    return ORDER(objects(b), objects(a)) ?: text_order(a->name, b->name);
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
    vec_sort(&stats->modes.types, most_objects_first);
}

static void end(void *state)
{
    struct types *types = state;
    key_vec keys = keys_of(&types->arena, types);
    vec_each(key, &keys)
        bpf_map_delete_elem(types->map, key);
    live_end(&types->live);
    arena_release(&types->arena);
}

const struct mode types_mode = {
    .object = types_bpf__elf_bytes,
    .needs_loops = true,
    .absent = "objects can be counted by type only in MoarVM, and in a CPython with the GIL whose "
              "delete_garbage is found",
    .ring = {.period_ns = TICK_NS, .on_period = tick},
    .begin = begin,
    .wind_down = wind_down,
    .collect = collect,
    .end = end,
};
