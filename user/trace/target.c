/*
 * The kernel gives no sign when a probe is not placed, or vanishes. So every step here is followed
 * by a look at the process's code, and whatever may have cost hits becomes a gap in the result.
 *
 * A target goes through these stages, and can end in any of them:
 *
 *   scanning    its files get plans. A probe in the loader announces the files that come later.
 *   starting    a runtime that may yet copy its code is left alone; see startup.h.
 *   probed      each mapped module has a set of probes for each tier, but nothing is counted.
 *   live        it counts, and the budget arms and disarms the tiers.
 *
 * In the last two it can also be suspended, with no probe armed; see debugger.h.
 */
#include "trace/target.h"

#include <errno.h>

#include "base/file.h"
#include "base/units.h"
#include "kernel/holder.h"
#include "trace/live_code.h"
#include "trace/target_arming.h"

#define SPARE_TO_LOOK_AT_ANOTHER (FEW_SPARE_DESCRIPTORS + 2)

struct target *target_new(struct engine *engine, struct modules *modules, int pid,
                          bool has_full_command)
{
    struct target *target = arena_new_owner(
        struct target, .engine = engine, .pid = pid, .has_full_command = has_full_command,
        .anchor = {.engine = engine, .pid = pid}, .name = "", .command = "");
    program_init(&target->program, modules);
    return target;
}

static int claim_room(struct target *target, struct error *error)
{
    if (!target->shared)
        target->shared = engine_add_target(target->engine, target->pid);
    if (target->shared)
        return 0;
    error_set(error, 0, "the limit of %u targets is reached", target->engine->limits.targets);
    error->code = ENOSPC;
    return advise(error, "trace fewer processes at once, or raise --max-targets");
}

static void read_labels(struct target *target, const struct process *process)
{
    arena_drop(&target->arena, *target->name ? (void *)target->name : NULL);
    arena_drop(&target->arena, *target->command ? (void *)target->command : NULL);
    home_drop(&target->arena, &target->home);
    target->name = process_name(&target->arena, process);
    target->command = (target->has_full_command ? process_command
                                                : process_masked_command)(&target->arena, process);
    target->home = home_of(&target->arena, process);
}

void target_free(struct target *target)
{
    if (!target)
        return;
    target_end(target);
    if (target->shared)
        engine_remove_target(target->engine, target->shared);
    anchor_release(&target->anchor);
    program_release(&target->program);
    arena_release(&target->arena);
}

void target_note_thread_exit(struct target *target, int thread)
{
    const char *gap = target->began ? anchor_gap(&target->anchor, thread) : NULL;
    if (gap)
        target_add_gap(target, LACKS_EVERY_COUNT, ALL_COUNTS, gap);
}

int target_check_debugger(struct target *target, const struct process *process, struct error *error)
{
    if (claim_room(target, error) < 0)
        return -1;
    bool is_debugged = debugger_look(&target->debugger, target->engine, process);
    if (is_debugged && !target->is_suspended)
        target_suspend(target, process);
    return !is_debugged && target->is_suspended ? target_resume(target, process, error) : 0;
}

/* Call before the first probe is placed. */
static int watch_for_debuggers(struct target *target, const struct process *process,
                               enum wait_policy policy, struct error *error)
{
    return policy == WAIT_POLLING && !target->debugger.is_on && program_has_sites(&target->program)
               ? target_check_debugger(target, process, error)
               : 0;
}

static struct probes *attach(struct target *target, const struct mapped_module *mapped,
                             enum gct_tier tier, const struct process *process, struct error *error)
{
    if (claim_room(target, error) < 0)
        return NULL;
    struct probes *probes =
        probes_new(target->engine, target->shared, mapped->module->fd, mapped->plan, tier, error);
    bool is_shut = target->is_suspended || !target_wants_tier(target, tier);
    if (probes && (is_shut || target_arm(target, probes, mapped, tier, process, error) == 0))
        return probes;
    probes_free(probes);
    return NULL;
}

/* Looks at the files that have no probes yet. */
static int check_new_files(struct target *target, const struct process *process,
                           enum wait_policy policy, struct error *error)
{
    for (size_t i = target->probes[0].len; i < target->program.mapped.len; i++) {
        const struct mapped_module *mapped = &target->program.mapped.at[i];
        if (startup_check(&target->startup, target->engine, mapped, process, policy == WAIT_NEVER,
                          error) < 0 ||
            (!target->startup.pending && live_code_check(mapped, process, NULL, error) < 0))
            return -1;
    }
    return target->startup.pending ? claim_room(target, error) : 0;
}

/*
 * A polled process is looked at again soon, so its scan does not wait for files to be planned.
 * Other scans wait as long as a process can be held, and leave the rest to the event loop.
 */
static int look(struct program *program, const struct process *process, enum wait_policy policy,
                struct error *error)
{
    return program_scan(program, process, policy == WAIT_POLLING ? 0 : hold_limit_ns(), error);
}

static int probe_new_files(struct target *target, const struct process *process,
                           enum wait_policy policy, struct error *error)
{
    const mapped_vec *files = &target->program.mapped;
    if (check_new_files(target, process, policy, error) < 0)
        return -1;
    /* The hottest sites come last, so that they cost nothing while the others are being placed. */
    for (enum gct_tier tier = 0; !target->startup.pending && tier < GCT_TIERS; tier++) {
        while (target->probes[tier].len < files->len) {
            struct probes *probes =
                attach(target, &files->at[target->probes[tier].len], tier, process, error);
            if (!probes)
                return -1;
            vec_push(&target->arena, &target->probes[tier], probes);
            if (file_check_spare(error, SPARE_TO_LOOK_AT_ANOTHER) < 0)
                return -1;
        }
    }
    return 0;
}

int target_refresh(struct target *target, const struct process *process, enum wait_policy policy,
                   struct error *error)
{
    struct program *program = &target->program;
    if (!target->began)
        read_labels(target, process);
    target_keep_anchored(target, process);
    if (look(program, process, policy, error) < 0 ||
        watch_for_debuggers(target, process, policy, error) < 0)
        return -1;
    bool waits_for_libraries =
        policy == WAIT_RUNNING || policy == WAIT_HELD || program_has_sites(program);
    if (waits_for_libraries && !target->loader && program->loader.plan) {
        target->loader = attach(target, &program->loader, GCT_TIER_ESSENTIAL, process, error);
        /* The process may have loaded more libraries before the loader's probe was in place. */
        if (!target->loader || look(program, process, policy, error) < 0)
            return -1;
    }
    /* Read the labels again: after an exec, the earlier ones would name the previous program. */
    if (!target->began && program_has_sites(program) && !process_has_exited(process))
        read_labels(target, process);
    return program->waiting_since ? 0 : probe_new_files(target, process, policy, error);
}

int target_refresh_guest(struct target *target, const struct guest *guest,
                         const struct process *process, enum wait_policy policy,
                         struct error *error)
{
    if (!target->began)
        read_labels(target, process);
    target_keep_anchored(target, process);
    target->is_guest = true;
    program_take_guest(&target->program, guest);
    return watch_for_debuggers(target, process, policy, error) < 0
               ? -1
               : probe_new_files(target, process, policy, error);
}

void target_check_count(struct target *target, const struct process *process)
{
    if (target->began && !target->ended && !target->is_suspended)
        count_check_read(&target->count_check, &target->program, target->shared, process);
}

void target_read_surroundings(struct target *target, const struct process *process)
{
    static const struct hints no_hints;
    const struct profile *profile = target->program.profile;
    if (target->began && !target->ended)
        surroundings_read(&target->surroundings, &target->arena, process,
                          profile ? &profile->hints : &no_hints);
}

void target_go_live(struct target *target, const struct process *process,
                    struct budget_terms budget)
{
    const struct program *program = &target->program;
    const char *usual_cause = NULL;
    vec_each(mapped, &program->mapped)
        usual_cause = usual_cause ?: mapped->plan->usual_cause;
    target->shared->causes.usual = labels_add(&target->engine->labels, usual_cause);
    target->shared->is_parallel = program->profile && program->profile->parallel;
    target->shared->clock_offset = process_clock_offset(process->pid);
    target->began = target->suspended_at = monotonic_ns();
    target->began_unix = unix_ns();
    budget_init(&target->budget, budget, target->began);
    for (enum gct_tier tier = 0; tier < GCT_TIERS; tier++)
        budget_open(&target->budget, target->shared, tier, target->began);
    __atomic_store_n(&target->shared->live, !target->is_suspended, __ATOMIC_RELEASE);
    target_check_count(target, process);
}

bool target_may_move_code(const struct target *target)
{
    vec_each(mapped, &target->program.mapped)
        if (mapped->plan->moving_setting)
            return true;
    return false;
}

void target_release_children(struct target *target, const struct process *process)
{
    target_keep_anchored(target, process);
    probes_release_children(target->loader);
    for (size_t tier = 0; tier < GCT_TIERS; tier++)
        vec_each(probes, &target->probes[tier])
            probes_release_children(*probes);
}

void target_end(struct target *target)
{
    if (target->ended)
        return;
    if (target->shared)
        __atomic_store_n(&target->shared->live, 0, __ATOMIC_RELEASE);
    target->ended = monotonic_ns();
    if (target->shared && target->began)
        target_settle(target, target->ended);
    startup_end(&target->startup, target->engine, target->pid);
    if (target->debugger.is_on && !target->is_guest)
        engine_forget_debugger(target->engine, target->pid);
    probes_free(target->loader);
    target->loader = NULL;
    for (size_t tier = GCT_TIERS; tier-- > 0;) {
        vec_each(probes, &target->probes[tier])
            probes_free(*probes);
        target->probes[tier].len = 0;
    }
}

uint64_t target_traced_ns(const struct target *target, uint64_t now)
{
    uint64_t end = target->is_suspended ? target->suspended_at : target->ended ?: now;
    return gained(end - target->began, target->suspended_ns);
}
