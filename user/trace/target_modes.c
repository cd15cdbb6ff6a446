#include "trace/target_modes.h"

#include "base/units.h"
#include "trace/live_code.h"
#include "trace/open_pauses.h"

static struct process_labels labels_of(const void *target)
{
    return target_labels(target);
}

static const char *path_of(struct arena *arena, const void *target, const uint32_t *labels,
                           uint32_t depth)
{
    return target_path(arena, target, labels, depth);
}

static open_pause_vec open_pauses_now(struct arena *arena, const void *target)
{
    return open_pauses_of(arena, target, monotonic_ns());
}

static struct gate_times gate_times_now(const void *owner, unsigned gate)
{
    const struct target *target = owner;
    const struct gct_gate *account = &target->shared->gates[gate];
    uint64_t now = target->shared->exited_at ?: target->ended ?: monotonic_ns(),
             shut_ns = budget_shut_ns(&target->budget, gate, now),
             traced_ns = gained(now, target->began + target->suspended_ns);
    return (struct gate_times){now, gained(traced_ns, shut_ns), shut_ns,
                               gained(account->spent_ns, account->wasted_ns),
                               target->budget.accounts[gate].shut_since};
}

static void rest_gates(void *target, uint32_t gates)
{
    ((struct target *)target)->budget.idle = gates;
}

void target_begin_modes(struct target *target, const struct process *process,
                        const struct modes *modes)
{
    const struct mode_target seen = {.slot = (uint32_t)(target->shared - target->engine->targets),
                                     .serial = target->shared->serial,
                                     .began = &target->began,
                                     .shared = target->shared,
                                     .owner = target,
                                     .labels = labels_of,
                                     .path = path_of,
                                     .open_pauses = open_pauses_now,
                                     .gate_times = gate_times_now,
                                     .rest_gates = rest_gates};
    struct mode_start start = {.target = &seen,
                               .process = process,
                               .is_guest = target->is_guest,
                               .runtime = {runtime_named(NULL), .memory = {-1}}};
    struct arena scratch = {0};
    vec_each(mapping, &target->program.seen)
        if (mapping->is_executable)
            vec_push(&scratch, &start.main_files, mapping->start);
    vec_each(mapped, &target->program.mapped) {
        vec_push(&scratch, &start.plans, mapped->plan);
        if (!start.runtime.runtime->name)
            start.runtime = live_code_runtime(mapped);
        vec_push(&scratch, &start.main_files, mapped->mapping.start);
    }
    target->modes = modes;
    modes_begin(modes, &start);
    arena_release(&scratch);
}
