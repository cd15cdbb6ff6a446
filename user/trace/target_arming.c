#include "trace/target_arming.h"

#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "trace/live_code.h"

static void note_vanished_probes(struct target *target, const struct process *process)
{
    for (unsigned gate = 0; gate < SITE_GATES; gate++)
        for (size_t i = 0; i < target->probes[gate].len; i++)
            if (target_wants_gate(target, gate) &&
                !live_code_is_probed(&target->program.mapped.at[i], gate, process))
                target_add_gap(target, LACKS_EVERY_COUNT, ALL_COUNTS,
                               "may be too low: the kernel took the probes out when a thread "
                               "exited, and nothing was counted until they were put back");
}

static probes_vec all_probes(struct arena *arena, const struct target *target)
{
    probes_vec all = {0};
    vec_push(arena, &all, target->loader);
    for (size_t gate = 0; gate < SITE_GATES; gate++)
        vec_each(probes, &target->probes[gate])
            vec_push(arena, &all, *probes);
    return all;
}

void target_keep_anchored(struct target *target, const struct process *process)
{
    int thread = process_live_thread(process);
    if (!anchor_must_move(&target->anchor, thread))
        return;
    if (target->began && !target->is_suspended && anchor_hides_gaps(&target->anchor))
        note_vanished_probes(target, process);
    struct arena scratch = {0};
    struct error error;
    probes_vec all = all_probes(&scratch, target);
    /* If that thread has gone too, there is a notice on its way. */
    if (anchor_move(&target->anchor, thread, &all, &error) < 0 && error.code != ESRCH)
        target_add_gap(target, LACKS_EVERY_COUNT, ALL_COUNTS,
                       arena_printf(&scratch, "may be too low: %s; %s", error.what, error.remedy));
    arena_release(&scratch);
}

static int arm_once(const struct target *target, struct probes *probes,
                    const struct mapped_module *mapped, unsigned gate,
                    const struct process *process, struct error *error)
{
    if (probes_arm(probes, target->anchor.thread, error) < 0)
        return -1;
    /* The kernel can accept a probe and never place it. */
    if (live_code_is_probed(mapped, gate, process))
        return 0;
    probes_disarm(probes);
    if (live_code_check(mapped, process, NULL, error) < 0)
        return -1;
    error_set(error, 0, "the kernel accepted probes on %s but did not place them in the process",
              mapped->mapping.path);
    return advise(error, "the file was probably changed in an overlay filesystem after the process "
                         "started; restart the process");
}

int target_arm(struct target *target, struct probes *probes, const struct mapped_module *mapped,
               unsigned gate, const struct process *process, struct error *error)
{
    while (probes && arm_once(target, probes, mapped, gate, process, error) < 0) {
        int thread = target->anchor.thread;
        target_keep_anchored(target, process);
        if (target->anchor.thread == thread)
            return -1;
    }
    return 0;
}

int target_arm_gates(struct target *target, uint32_t gates, const struct process *process,
                     struct error *error)
{
    each_gate(gate, gates & ~(1U << GCT_SAMPLER_GATE))
        for (size_t i = 0; i < target->probes[gate].len; i++)
            if (target_arm(target, target->probes[gate].at[i], &target->program.mapped.at[i], gate,
                           process, error) < 0)
                return -1;
    return 0;
}

bool target_wants_gate(const struct target *target, unsigned gate)
{
    const struct budget *budget = &target->budget;
    return !target->is_dormant &&
           (!target->began || ((budget->probed | ~budget->gates) >> gate & 1));
}

/*
 * Closing perf links takes seconds, and even closing a multi link takes longer than CRIU needs to
 * start saving pages. So in those cases the original code is written back first. That takes a
 * millisecond, but removes other tracers' probes too.
 */
static void take_out(const struct target *target, struct probes *probes,
                     const struct mapped_module *mapped, unsigned gate,
                     const struct process *process)
{
    if (target->engine->link == LINK_PERF || target->debugger.is_checkpoint)
        live_code_restore(mapped, gate, process);
    probes_disarm(probes);
}

void target_suspend(struct target *target, const struct process *process)
{
    struct gct_target *shared = target->shared;
    __atomic_store_n(&shared->live, 0, __ATOMIC_RELEASE);
    for (unsigned gate = 0; gate < SITE_GATES; gate++)
        for (size_t i = 0; i < target->probes[gate].len; i++)
            if (target->probes[gate].at[i] && target_wants_gate(target, gate))
                take_out(target, target->probes[gate].at[i], &target->program.mapped.at[i], gate,
                         process);
    if (target->loader)
        take_out(target, target->loader, &target->program.loader, 0, process);
    target->is_suspended = true;
    target->suspended_at = monotonic_ns();
    /* No pause will be seen to end, and the runtime's own count will run ahead of ours. */
    memset(shared->open_pauses, 0, sizeof(shared->open_pauses));
    memset(shared->pause_owners, 0, sizeof(shared->pause_owners));
    shared->heap.used = shared->heap.used_at = shared->heap.threads = 0;
    own_count_skip(&target->own_count);
    target_add_gap(target, LACKS_EVERY_COUNT, "debugger",
                   "the probes were taken out while a debugger or a checkpoint had seized the "
                   "process, so nothing was counted then, and that is not part of the traced time");
}

int target_resume(struct target *target, const struct process *process, struct error *error)
{
    target_keep_anchored(target, process);
    if (target->loader &&
        target_arm(target, target->loader, &target->program.loader, 0, process, error) < 0)
        return -1;
    /* The debugger may have changed the code. */
    for (size_t i = 0; i < target->probes[0].len; i++)
        if (live_code_check(&target->program.mapped.at[i], process, NULL, error) < 0)
            return -1;
    for (unsigned gate = 0; gate < SITE_GATES; gate++)
        if (target_wants_gate(target, gate) &&
            target_arm_gates(target, 1U << gate, process, error) < 0)
            return -1;
    target->is_suspended = false;
    if (!target->began)
        return 0;
    target->shared->resumed_at = monotonic_ns();
    target->suspended_ns += target->shared->resumed_at - target->suspended_at;
    budget_skip(&target->budget, target->shared->resumed_at - target->suspended_at);
    __atomic_store_n(&target->shared->live, 1, __ATOMIC_RELEASE);
    return 0;
}

int target_verify(struct target *target, const struct process *process, struct error *error)
{
    target_keep_anchored(target, process);
    for (size_t i = 0; !target->is_suspended && !target->is_dormant && i < target->probes[0].len;
         i++) {
        const struct mapped_module *mapped = &target->program.mapped.at[i];
        unsigned unprobed = 0;
        if (live_code_check(mapped, process, &unprobed, error) < 0)
            return -1;
        for (unsigned gate = 0; gate < SITE_GATES; gate++) {
            if (!target_wants_gate(target, gate) || !(unprobed >> gate & 1) ||
                process_has_exited(process))
                continue;
            target_add_gap(target, LACKS_EVERY_COUNT, ALL_COUNTS,
                           "may be too low: probes vanished from the process, as when it "
                           "discards pages of its code, and were put back only later");
            probes_disarm(target->probes[gate].at[i]);
            if (target_arm(target, target->probes[gate].at[i], mapped, gate, process, error) < 0)
                return -1;
        }
    }
    return 0;
}
