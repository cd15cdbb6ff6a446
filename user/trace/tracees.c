#include "trace/tracees.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/service.h"

/* To trace one more process, and still be able to look at the next. Each perf link takes one. */
#define SPARE_TO_ADOPT(link) \
    ((link) == LINK_PERF ? MAX_SPARE_DESCRIPTORS : FEW_SPARE_DESCRIPTORS + 8)

void tracee_drop(void *context)
{
    struct tracee *tracee = context;
    struct tracees *tracees = tracee->tracees;
    engine_unwatch(tracees->tracer->engine, tracee->process.pid);
    tracee_end_target(tracee);
    loop_remove(tracees->loop, &tracee->exit);
    process_close(&tracee->process);
    for (size_t i = 0; i < tracees->all.len; i++)
        if (tracees->all.at[i] == tracee)
            tracees->all.at[i] = tracees->all.at[--tracees->all.len];
    arena_drop(&tracees->arena, tracee->complaint);
    arena_drop(&tracees->arena, tracee);
}

/* A tracee that has exited is dropped here, because its pid may be a new process's already. */
struct tracee *tracees_find(const struct tracees *tracees, int pid)
{
    vec_each(tracee, &tracees->all) {
        if ((*tracee)->process.pid != pid)
            continue;
        if (!process_has_exited(&(*tracee)->process))
            return *tracee;
        tracee_drop(*tracee);
        break;
    }
    return NULL;
}

/* Skips a repeated message: if a fork's notice is read after the exec, one program fails twice. */
void tracee_complain(struct tracee *tracee, const struct error *error)
{
    struct tracees *tracees = tracee->tracees;
    if (process_has_exited(&tracee->process) || text_equal(tracee->complaint, error->what))
        return;
    arena_drop(&tracees->arena, tracee->complaint);
    tracee->complaint = arena_strdup(&tracees->arena, error->what);
    tracees->tracer->options.on_failure(tracees->tracer->options.context, error);
}

struct tracee *tracees_add(struct tracees *tracees, struct process process, enum wait_policy policy,
                           bool named, struct error *error)
{
    struct tracee *tracee = arena_new(&tracees->arena, struct tracee);
    *tracee = (struct tracee){.tracer = tracees->tracer,
                              .process = process,
                              .policy = policy,
                              .tracees = tracees,
                              .named = named};
    vec_push(&tracees->arena, &tracees->all, tracee);
    uint32_t flags = (policy == WAIT_HELD ? GCT_WATCH_HOLD : 0) |
                     (tracees->tracer->options.follow ? GCT_WATCH_CHILDREN : 0);
    if (loop_add(tracees->loop, &tracee->exit, process.pidfd, tracee_drop, tracee, error) == 0 &&
        engine_watch(tracees->tracer->engine, process.pid, flags, error) == 0)
        return tracee;
    tracee_drop(tracee);
    return NULL;
}

bool tracees_select(const struct tracees *tracees, const struct process *process)
{
    return tracees->tracer->options.selectors &&
           selectors_match(tracees->tracer->options.selectors, process);
}

/*
 * gctrace's own sandboxes are not adopted, because scanning one may start another. A sandbox that
 * has only just started has no command line yet.
 */
static bool is_own_sandbox(const struct process *process)
{
    struct arena scratch = {0};
    const char *command = process_command(&scratch, process);
    bool own =
        (!*command || text_starts(command, SANDBOX_PROGRAM)) && process_parent(process) == getpid();
    arena_release(&scratch);
    return own;
}

/* For a process that cannot be traced for lack of descriptors. Counting it takes none. */
static void leave_out(struct tracees *tracees, int pid, const struct tracee *parent,
                      bool just_forked, struct error *error)
{
    struct tracer *tracer = tracees->tracer;
    bool inherits = just_forked && parent && parent->target;
    uint64_t before = offspring_total(&tracer->offspring);
    offspring_add(&tracer->offspring, pid, inherits ? parent->target->program.profile : NULL);
    left_out_explain(&tracer->left_out, error);
    error_prefix(error, "cannot attach to %d", pid);
    if (offspring_total(&tracer->offspring) > before)
        tracer->options.on_failure(tracer->options.context, error);
}

struct tracee *tracees_adopt(struct tracees *tracees, int pid, const struct tracee *parent,
                             const struct gct_notice *fork)
{
    bool just_forked = fork != NULL;
    struct process process;
    struct error error;
    if (tracees_find(tracees, pid))
        return NULL;
    if (process_open(&process, pid, &error) < 0 ||
        (!parent && !tracees_select(tracees, &process)) || is_own_sandbox(&process)) {
        process_close(&process);
        engine_unwatch(tracees->tracer->engine, pid);
        return NULL;
    }
    if (file_check_spare(&error, SPARE_TO_ADOPT(tracees->tracer->engine->link)) < 0) {
        process_close(&process);
        leave_out(tracees, pid, parent, just_forked, &error);
        return NULL;
    }
    enum wait_policy policy = parent ? parent->policy : WAIT_POLLING;
    struct tracee *tracee =
        tracees_add(tracees, process, policy == WAIT_NEVER ? WAIT_RUNNING : policy,
                    parent && parent->named, &error);
    if (!tracee) {
        tracees->tracer->options.on_failure(tracees->tracer->options.context, &error);
        return NULL;
    }
    tracee->ran_unprobed = just_forked;
    if (fork) {
        tracee->forked_from = fork->shares_memory ? 0 : (int)fork->parent;
        tracee_begin_notice(tracee, fork);
    }
    if (tracee_begin_target(tracee, just_forked, &error) < 0)
        tracee_complain(tracee, &error);
    return tracee;
}

void tracees_adopt_children(struct tracees *tracees, int pid, const struct tracee *ancestor)
{
    struct arena scratch = {0};
    u64_vec children = process_children(&scratch, &(struct process){.pid = pid});
    vec_each(child, &children)
        if (tracees_adopt(tracees, (int)*child, ancestor, NULL) ||
            offspring_has(&tracees->tracer->offspring, (int)*child))
            tracees_adopt_children(tracees, (int)*child, ancestor);
    arena_release(&scratch);
}

void tracees_scan(struct tracees *tracees)
{
    struct arena scratch = {0};
    u64_vec pids = tracees->tracer->options.selectors ? process_all(&scratch) : (u64_vec){0};
    vec_each(pid, &pids)
        tracees_adopt(tracees, (int)*pid, NULL, NULL);
    arena_release(&scratch);
}

struct tracee *tracees_longest_waiting(const struct tracees *tracees)
{
    struct tracee *longest = NULL;
    vec_each(tracee, &tracees->all) {
        uint64_t since = tracee_waiting_since(*tracee);
        if (since && (!longest || since < tracee_waiting_since(longest)))
            longest = *tracee;
    }
    return longest;
}

static void refresh(struct tracee *tracee)
{
    struct error error;
    if (tracee_refresh(tracee, &error) < 0)
        tracee_complain(tracee, &error);
}

/* Tracees take turns, a file each, so that one with many slow files cannot hold up the others. */
void tracees_resume(struct tracees *tracees)
{
    struct modules *modules = &tracees->tracer->modules;
    if (modules->inquiry)
        return;
    for (struct tracee *next; !modules->inquiry && (next = tracees_longest_waiting(tracees));)
        refresh(next);
    /* The one that asked last has its answer, and may need no further turn. */
    vec_each(tracee, &tracees->all)
        if (tracee_has_asked(*tracee))
            refresh(*tracee);
    modules_rest(modules);
}
