#include "trace/notices.h"

#include "trace/lateness.h"

static void leave_untraced(struct tracer *tracer, struct tracee *parent,
                           const struct gct_notice *notice)
{
    const struct target *target =
        parent ? parent->target : archive_find(&tracer->archive, (int)notice->parent);
    if (parent)
        parent->has_untraced_child = true;
    offspring_fork(&tracer->offspring, (int)notice->parent, (int)notice->pid,
                   target ? target->program.profile : NULL);
}

static void on_fork(struct tracees *tracees, const struct gct_notice *notice)
{
    struct tracee *parent = tracees_find(tracees, (int)notice->parent);
    /* The child may stay dormant, and must not keep the breakpoints that it has inherited. */
    if (parent && pacer_is_crowded(&tracees->tracer->engine->pacer))
        parent->has_untraced_child = true;
    if (!tracees->tracer->options.follow)
        leave_untraced(tracees->tracer, parent, notice);
    else if (parent || tracees->tracer->options.selectors)
        tracees_adopt(tracees, (int)notice->pid, parent, notice);
    else /* it has outlived its parent already */
        tracees_adopt(
            tracees, (int)notice->pid,
            &(struct tracee){.policy = notice->flags & GCT_WATCH_HOLD ? WAIT_HELD : WAIT_RUNNING,
                             .named = true},
            notice);
}

static void on_exec(struct tracees *tracees, const struct gct_notice *notice)
{
    int pid = (int)notice->pid;
    struct tracee *tracee = tracees_find(tracees, pid);
    struct error error;
    if (!tracee &&
        (!tracees->tracer->options.follow || offspring_has(&tracees->tracer->offspring, pid))) {
        offspring_exec(&tracees->tracer->offspring, pid);
    } else if (!tracee) {
        tracees_adopt(tracees, pid, NULL, NULL);
    } else if (!tracee->named && !tracees_select(tracees, &tracee->process)) {
        tracee_drop(tracee);
    } else {
        if (tracee->policy == WAIT_NEVER)
            tracee->policy = WAIT_RUNNING;
        tracee->ran_unprobed = true;
        if (tracee_exec(tracee, notice->time_ns, &error) < 0)
            tracee_complain(tracee, &error);
    }
}

static void note_escape(struct tracees *tracees, const struct gct_notice *notice)
{
    const struct session_options *options = &tracees->tracer->options;
    int pid = (int)notice->pid;
    bool is_copy = notice->type == GCT_NOTICE_FORK && options->follow && !notice->shares_memory,
         is_next = notice->type == GCT_NOTICE_EXEC && !options->selectors;
    if ((is_copy || is_next) && !tracees_find(tracees, pid) &&
        !offspring_has(&tracees->tracer->offspring, pid))
        lateness_note_escape(tracees->tracer, (int)notice->parent, is_copy, notice->time_ns);
}

static void on_thread_exit(struct tracees *tracees, struct tracee *tracee,
                           const struct gct_notice *notice)
{
    struct error error;
    if (tracee && tracee_is_anchored_to(tracee, (int)notice->thread) &&
        tracee_refresh(tracee, &error) < 0)
        tracee_complain(tracee, &error);
    archive_note_thread_exit(&tracees->tracer->archive, (int)notice->pid, (int)notice->thread);
}

void notices_handle(void *context, const struct gct_notice *notice)
{
    struct tracees *tracees = context;
    struct tracee *tracee = tracees->closed ? NULL : tracees_find(tracees, (int)notice->pid);
    struct holder *holder = tracees->tracer->holder;
    struct error error;
    if (tracee)
        tracee_begin_notice(tracee, notice);
    if (!tracees->closed && notice->type == GCT_NOTICE_FORK)
        on_fork(tracees, notice);
    else if (!tracees->closed && notice->type == GCT_NOTICE_EXEC)
        on_exec(tracees, notice);
    else if (notice->type == GCT_NOTICE_THREAD_EXIT)
        on_thread_exit(tracees, tracee, notice);
    else if (tracee && notice->type == GCT_NOTICE_SPENT)
        tracee_balance(tracee);
    else if (tracee && (notice->type == GCT_NOTICE_SEIZED ? tracee_check_debugger(tracee, &error)
                                                          : tracee_refresh(tracee, &error)) < 0)
        tracee_complain(tracee, &error);
    /* Handling the notice may have dropped the tracee, or created it. */
    tracee = tracees->closed ? NULL : tracees_find(tracees, (int)notice->pid);
    if (tracee)
        tracee->hold = NULL;
    if (!tracees->closed)
        note_escape(tracees, notice);
    holder_release(holder, notice);
}
