/* --types: reads the totals that bpf/types.bpf.c keeps for each of MoarVM's types. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "gctrace/types.h"
#include "runtimes/moarvm/layout.h"
#include "trace/mode.h"

#include "kernel/skeleton.h"

#include <types.skel.h>

struct types {
    struct arena arena;
    struct types_bpf *skeleton;
};

typedef VEC(struct gct_type_key) key_vec;

static void types_close(void *state)
{
    struct types *types = state;
    types_bpf__destroy(types->skeleton);
    arena_release(&types->arena);
}

static void *types_open(const struct mode_host *host, struct error *error)
{
    struct types *types = arena_new_owner(struct types);
    struct types_bpf *skeleton = types->skeleton = types_bpf__open();
    if (skeleton) {
        skeleton->rodata->nursery_label =
            labels_add(&host->planner->labels, "free_nursery_objects");
        skeleton->rodata->old_label = labels_add(&host->planner->labels, "free_old_object");
        bpf_map__set_max_entries(skeleton->maps.checked, host->engine->limits.targets);
    }
    struct bpf_object *object = skeleton ? skeleton->obj : NULL;
    if (engine_load_mode(host->engine, object, GCT_ROUTINE_TYPES, error) == 0)
        return types;
    types_close(types);
    return NULL;
}

static int types_begin(void *state, const struct target *target, const struct process *process,
                       struct error *error)
{
    (void)process;
    const struct types *types = state;
    if (!survey_has_mode(&target->survey, MODE_TYPES))
        return fail(error, "only MoarVM's objects can be counted by type");
    vec_each(use, &target->survey.uses)
        if ((use->plan->modes >> MODE_TYPES & 1) &&
            moarvm_check_layout(use->module->file, error) < 0)
            return -1;

    uint32_t slot = (uint32_t)(target->shared - target->engine->targets);
    if (bpf_map_update_elem(bpf_map__fd(types->skeleton->maps.checked), &slot,
                            &target->shared->serial, BPF_ANY) < 0)
        return fail_errno(error, errno, "cannot start counting types");
    return 0;
}

static key_vec keys_of(struct arena *arena, int map, const struct target *target)
{
    key_vec keys = {0};
    struct gct_type_key key;
    for (const void *last = NULL; bpf_map_get_next_key(map, last, &key) == 0; last = &key)
        if (key.serial == target->shared->serial)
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

static void types_collect(void *state, const struct target *target, struct arena *arena,
                          struct process_stats *stats)
{
    const struct types *types = state;
    int map = bpf_map__fd(types->skeleton->maps.types);
    key_vec keys = keys_of(arena, map, target);
    vec_each(key, &keys) {
        struct gct_type_counts counts;
        if (bpf_map_lookup_elem(map, key, &counts) < 0)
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

static void types_forget(void *state, const struct target *target)
{
    const struct types *types = state;
    int map = bpf_map__fd(types->skeleton->maps.types);
    struct arena scratch = {0};
    key_vec keys = keys_of(&scratch, map, target);
    vec_each(key, &keys)
        bpf_map_delete_elem(map, key);
    arena_release(&scratch);
}

const struct mode types_mode = {
    .id = MODE_TYPES,
    .open = types_open,
    .close = types_close,
    .begin = types_begin,
    .collect = types_collect,
    .forget = types_forget,
};
