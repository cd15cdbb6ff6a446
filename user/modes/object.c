#include "modes/object.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "gctrace/routines.h"
#include "runtimes/routines.h"

#define TARGETS_MAP "routine_targets"

static int prepare_routines(const struct mode_run *run, const struct routines *routines)
{
    struct bpf_map *targets = bpf_object__find_map_by_name(run->object, TARGETS_MAP),
                   *constants = bpf_object__find_map_by_name(run->object, GCT_ROUTINE_LABELS);
    if (!targets || !constants)
        return -ENOENT;
    struct arena scratch = {0};
    uint32_t *labels = arena_array(&scratch, uint32_t, routines->count);
    for (size_t i = 0; i < routines->count; i++)
        labels[i] = labels_add(&run->host->engine->labels, routines->names[i]);
    int status = bpf_map__set_initial_value(constants, labels, routines->count * sizeof(*labels));
    arena_release(&scratch);
    return status ?: bpf_map__set_max_entries(targets, run->host->engine->limits.targets);
}

int object_load(struct mode_run *run, enum trace_mode id, const struct mode *mode,
                struct error *error)
{
    const struct routines *routines = routines_of(id);
    if (!routines && !mode->object)
        return 0;
    if (mode->needs_loops && !features_has_loops()) {
        error_set(error, 0, "--%s needs the BPF helper bpf_loop, which this kernel lacks",
                  mode_names[id]);
        return advise(error, "leave that option out, or use Linux 5.17 or later");
    }
    size_t size;
    const void *bytes = routines ? routines->object(&size) : mode->object(&size);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = mode_names[id]);
    run->object = bpf_object__open_mem(bytes, size, &options);
    int status = !run->object ? -errno : routines ? prepare_routines(run, routines) : 0;
    if (status < 0)
        return fail_errno(error, -status, "cannot open the BPF program of --%s", mode_names[id]);
    return engine_load_mode(run->host->engine, run->object, id, error);
}

int object_accept(enum trace_mode id, const struct mode *mode, const struct mode_start *start,
                  struct error *error)
{
    const struct routines *routines = routines_of(id);
    const char *absent = routines ? routines->absent : mode->absent;
    struct gct_routine_target told = {.serial = start->target->serial};
    vec_each(plan, &start->plans) {
        if (!((*plan)->modes >> id & 1))
            continue;
        const struct examination *found = &(*plan)->examinations[id];
        if (found->refusal)
            return fail(error, "%s", found->refusal);
        told.address = found->address ?: told.address;
        absent = NULL;
    }
    if (absent)
        return fail(error, "%s", absent);
    if (routines && bpf_map_update_elem(mode_map(start->run, TARGETS_MAP), &start->target->slot,
                                        &told, BPF_ANY) < 0)
        return fail_errno(error, errno, "cannot set up the BPF program");
    return 0;
}
