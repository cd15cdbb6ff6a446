#include "modes/object.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "gctrace/routines.h"

#define TARGETS_MAP "routine_targets"

int mode_map(const struct mode_run *run, const char *name)
{
    return bpf_object__find_map_fd_by_name(run->object, name);
}

/* Tells the program which label stands for each of its routines. */
static int prepare_routines(const struct mode_run *run, enum trace_mode id)
{
    struct bpf_map *targets = bpf_object__find_map_by_name(run->object, TARGETS_MAP),
                   *constants = bpf_object__find_map_by_name(run->object, GCT_ROUTINE_LABELS);
    size_t size;
    if (!targets || !constants)
        return 0;
    uint32_t *labels = (uint32_t *)bpf_map__initial_value(constants, &size);
    vec_each(runtime, &runtimes)
        vec_each(routine, &(*runtime)->routines)
            if (routine->mode == id)
                labels[routine->number] = labels_add(&run->host->engine->labels, routine->name);
    return bpf_map__set_max_entries(targets, run->host->engine->limits.targets);
}

static uint64_t address_for_routines(const struct plan *plan, enum trace_mode id)
{
    const struct variable *found = NULL;
    vec_each(runtime, &runtimes)
        vec_each(routine, &(*runtime)->routines)
            if (!found && routine->mode == id && routine->variable)
                found = variable_find(&plan->variables, routine->variable);
    return found ? (uint64_t)found->offsets[0] : 0;
}

int object_load(struct mode_run *run, enum trace_mode id, const struct mode *mode,
                struct error *error)
{
    if (!mode->object)
        return 0;
    if (mode->needs_loops && !features_has_loops()) {
        error_set(error, 0, "--%s needs the BPF helper bpf_loop, which this kernel lacks",
                  mode_names[id]);
        return advise(error, "leave that option out, or use Linux 5.17 or later");
    }
    size_t size;
    const void *bytes = mode->object(&size);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = mode_names[id]);
    run->object = bpf_object__open_mem(bytes, size, &options);
    int status = run->object ? prepare_routines(run, id) : -errno;
    if (status < 0)
        return fail_errno(error, -status, "cannot open the BPF program of --%s", mode_names[id]);
    return engine_load_mode(run->host->engine, run->object, id, error);
}

int object_accept(enum trace_mode id, const struct mode *mode, const struct mode_start *start,
                  struct error *error)
{
    const char *absent =
        mode->needs_no_sites && mode->needs_no_sites(start->runtime.runtime) ? NULL : mode->absent;
    struct gct_routine_target told = {.serial = start->target->serial};
    vec_each(plan, &start->plans) {
        if (!((*plan)->modes >> id & 1))
            continue;
        if ((*plan)->refusals[id])
            return fail(error, "%s", (*plan)->refusals[id]);
        told.address = address_for_routines(*plan, id) ?: told.address;
        absent = NULL;
    }
    if (absent)
        return fail(error, "%s", absent);
    int targets = mode->object ? mode_map(start->run, TARGETS_MAP) : -1;
    if (targets >= 0 && bpf_map_update_elem(targets, &start->target->slot, &told, BPF_ANY) < 0)
        return fail_errno(error, errno, "cannot set up the BPF program");
    return 0;
}
