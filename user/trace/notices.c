#include "trace/notices.h"

#include <unistd.h>

#define RESCUE_ROUNDS 20
#define RESCUE_PAUSE_US 50000

static void on_fork(struct members *members, const struct gct_notice *notice)
{
    struct member *parent = members_find(members, (int)notice->parent);
    if (parent && !members->tracer->options.follow)
        parent->subject.has_untraced_child = true;
    else if (parent || members->tracer->options.selectors)
        members_adopt(members, (int)notice->pid, parent, true);
    else if (members->tracer->options.follow) /* it has outlived its parent already */
        members_adopt(members, (int)notice->pid,
                      &(struct member){.subject.patience = notice->flags & GCT_WATCH_HOLD
                                                               ? WAIT_HELD
                                                               : WAIT_RUNNING,
                                       .named = true},
                      true);
}

static void on_exec(struct members *members, const struct gct_notice *notice)
{
    int pid = (int)notice->pid;
    struct member *member = members_find(members, pid);
    struct error error;
    if (!member) {
        members_adopt(members, pid, NULL, false);
    } else if (!member->named && !members_select(members, &member->subject.process)) {
        member_drop(member);
    } else {
        if (member->subject.patience == MUST_MATCH_NOW)
            member->subject.patience = WAIT_RUNNING;
        member->subject.ran_unprobed = true;
        if (subject_exec(&member->subject, notice->time_ns, &error) < 0)
            member_complain(member, &error);
    }
}

/*
 * What ends before it is probed has no record of its own, so the record that it came from says so.
 */
static void note_escape(struct members *members, const struct gct_notice *notice)
{
    const struct session_options *options = &members->tracer->options;
    bool forked = notice->type == GCT_NOTICE_FORK;
    if (options->selectors || (forked ? !options->follow : notice->type != GCT_NOTICE_EXEC) ||
        members_find(members, (int)notice->pid))
        return;
    struct target *origin = archive_find(&members->tracer->archive, (int)notice->parent);
    if (origin)
        target_add_caveat(origin, forked ? "a child" : "the next program",
                          "it ended so soon that it may not have been probed");
}

static void resume(void *context, const struct gct_notice *notice)
{
    (void)context;
    holder_release(NULL, notice);
}

/*
 * A notice leaves the shared ring only once it has been dealt with, so every process that is still
 * stopped has one there, or will when a BPF program under way has finished.
 */
void notices_resume_everyone(void *context)
{
    struct engine *engine = context;
    engine_watch_nobody(engine);
    engine->on_notice = resume;
    for (int round = 0; round < RESCUE_ROUNDS; round++) {
        engine_read_notices(engine);
        usleep(RESCUE_PAUSE_US);
    }
}

static void on_thread_exit(struct members *members, struct member *member,
                           const struct gct_notice *notice)
{
    struct error error;
    if (member && member->subject.target && member->subject.target->thread == (int)notice->thread &&
        subject_refresh(&member->subject, &error) < 0)
        member_complain(member, &error);
    struct target *target = archive_find(&members->tracer->archive, (int)notice->pid);
    if (target)
        target_note_thread_exit(target, (int)notice->thread);
}

void notices_handle(void *context, const struct gct_notice *notice)
{
    struct members *members = context;
    struct member *member = members->closed ? NULL : members_find(members, (int)notice->pid);
    struct holder *holder = members->tracer->holder;
    struct error error;
    if (member)
        member->subject.held = holder_has(holder, notice);
    if (!members->closed && notice->type == GCT_NOTICE_FORK)
        on_fork(members, notice);
    else if (!members->closed && notice->type == GCT_NOTICE_EXEC)
        on_exec(members, notice);
    else if (notice->type == GCT_NOTICE_THREAD_EXIT)
        on_thread_exit(members, member, notice);
    else if (member && notice->type == GCT_NOTICE_OVERSPENT)
        subject_balance(&member->subject);
    else if (member && subject_refresh(&member->subject, &error) < 0)
        member_complain(member, &error);
    /* It may have been dropped meanwhile. */
    member = member ? members_find(members, (int)notice->pid) : NULL;
    if (member)
        member->subject.held = false;
    if (!members->closed)
        note_escape(members, notice);
    holder_release(holder, notice);
}
