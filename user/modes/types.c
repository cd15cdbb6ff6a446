/* --types: reads the totals that a runtime's routines keep for each type. */
#include <bpf/bpf.h>

#include "base/text.h"
#include "gctrace/modes/types.h"
#include "modes/mode.h"

/* One target. */
struct types {
    struct arena arena;
    int map; /* of all targets */
    uint32_t serial;
};

typedef VEC(struct gct_type_key) key_vec;

static void *begin(const struct mode_start *start, struct error *error)
{
    (void)error;
    return arena_new_owner(struct types, .map = mode_map(start->run, "types"),
                           .serial = start->target->serial);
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
    return type->promoted + type->freed_young + type->freed_aged + type->freed_old;
}

static int most_objects_first(const void *left, const void *right)
{
    const struct type_stats *a = left, *b = right;
    int order = ORDER(objects(b), objects(a));
    return order ? order : text_order(a->name, b->name);
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct types *types = state;
    key_vec keys = keys_of(arena, types);
    vec_each(key, &keys) {
        struct gct_type_counts counts;
        if (bpf_map_lookup_elem(types->map, key, &counts) < 0)
            continue;
        vec_push(
            arena, &stats->types,
            {.name = *key->name ? arena_strndup(arena, key->name, sizeof(key->name) - 1) : "<anon>",
             .promoted = counts.promoted,
             .promoted_bytes = counts.promoted_bytes,
             .freed_young = counts.freed_young,
             .freed_aged = counts.freed_aged,
             .freed_old = counts.freed_old});
    }
    arena_drop(arena, keys.at);
    vec_sort(&stats->types, most_objects_first);
}

static void end(void *state)
{
    struct types *types = state;
    key_vec keys = keys_of(&types->arena, types);
    vec_each(key, &keys)
        bpf_map_delete_elem(types->map, key);
    arena_release(&types->arena);
}

const struct mode types_mode = {.begin = begin, .collect = collect, .end = end};
