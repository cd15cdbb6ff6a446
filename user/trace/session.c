#include "trace/session.h"

#include <malloc.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/calibrate.h"
#include "proc/guardian.h"
#include "trace/subject.h"

#define SWEEP_TICKS 10
/* A process can change its command line or its cgroup with no exec, and a notice can be lost. */
#define SCAN_TICKS 100
#define RESCUE_ROUNDS 20
#define RESCUE_PAUSE_US 50000

struct member {
    struct subject subject;
    struct session *session;
    struct watch exit;
    bool named; /* by pid, or descended from one that was: it stays selected whatever it runs */
    char *complaint; /* the latest */
};

struct session {
    struct arena arena;
    struct loop *loop;
    struct tracer tracer;
    struct watch notices, ticks;
    struct guardian guardian; /* once a process may be stopped */
    VEC(struct member *) members;
    uint64_t tick_count, ended;
};

static void drop_member(void *context)
{
    struct member *member = context;
    struct session *session = member->session;
    engine_unwatch(session->tracer.engine, member->subject.process.pid);
    subject_end_image(&member->subject);
    loop_remove(session->loop, &member->exit);
    process_close(&member->subject.process);
    for (size_t i = 0; i < session->members.len; i++)
        if (session->members.at[i] == member)
            session->members.at[i] = session->members.at[--session->members.len];
    arena_drop(&session->arena, member->complaint);
    arena_drop(&session->arena, member);
}

/* A member that has exited is dropped here, because its pid may be a new process's already. */
static struct member *find_member(const struct session *session, int pid)
{
    vec_each(member, &session->members) {
        if ((*member)->subject.process.pid != pid)
            continue;
        if (!process_has_exited(&(*member)->subject.process))
            return *member;
        drop_member(*member);
        break;
    }
    return NULL;
}

/* Not twice in a row: if a fork's notice is read after the exec, one image is begun twice. */
static void complain(struct member *member, const struct error *error)
{
    struct session *session = member->session;
    if (process_has_exited(&member->subject.process) || text_equal(member->complaint, error->what))
        return;
    arena_drop(&session->arena, member->complaint);
    member->complaint = arena_strdup(&session->arena, error->what);
    session->tracer.options.on_failure(session->tracer.options.context, error);
}

/* Takes the process over. It is watched, but not probed yet. */
static struct member *add_member(struct session *session, struct process process,
                                 enum patience patience, bool named, struct error *error)
{
    struct member *member = arena_new(&session->arena, struct member);
    *member = (struct member){
        .subject = {&session->tracer, process, patience}, .session = session, .named = named};
    vec_push(&session->arena, &session->members, member);
    uint32_t flags = (patience == WAIT_STOPPED ? GCT_WATCH_STOP : 0) |
                     (session->tracer.options.follow ? GCT_WATCH_CHILDREN : 0);
    if (loop_add(session->loop, &member->exit, process.pidfd, drop_member, member, error) == 0 &&
        engine_watch(session->tracer.engine, process.pid, flags, error) == 0)
        return member;
    drop_member(member);
    return NULL;
}

static bool is_selected(const struct session *session, const struct process *process)
{
    return session->tracer.options.selectors &&
           selectors_match(session->tracer.options.selectors, process);
}

/* Adds a process that turned up, if it is a followed member's child or the selectors want it. */
static struct member *adopt(struct session *session, int pid, const struct member *parent,
                            bool just_forked)
{
    struct process process;
    struct error error;
    if (find_member(session, pid))
        return NULL;
    if (process_open(&process, pid, &error) < 0 || (!parent && !is_selected(session, &process))) {
        process_close(&process);
        engine_unwatch(session->tracer.engine, pid);
        return NULL;
    }
    enum patience patience = parent ? parent->subject.patience : WAIT_POLLING;
    struct member *member =
        add_member(session, process, patience == MUST_MATCH_NOW ? WAIT_RUNNING : patience,
                   parent && parent->named, &error);
    if (!member) {
        session->tracer.options.on_failure(session->tracer.options.context, &error);
        return NULL;
    }
    member->subject.ran_unprobed = just_forked;
    if (subject_begin_image(&member->subject, &error) < 0)
        complain(member, &error);
    return member;
}

static void adopt_children(struct session *session, const struct member *parent)
{
    struct arena scratch = {0};
    u64_vec children = process_children(&scratch, &parent->subject.process);
    vec_each(pid, &children) {
        const struct member *child = adopt(session, (int)*pid, parent, false);
        if (child)
            adopt_children(session, child);
    }
    arena_release(&scratch);
}

static void scan(struct session *session)
{
    struct arena scratch = {0};
    u64_vec pids = session->tracer.options.selectors ? process_all(&scratch) : (u64_vec){0};
    vec_each(pid, &pids)
        adopt(session, (int)*pid, NULL, false);
    arena_release(&scratch);
}

static void on_fork(struct session *session, const struct gct_notice *notice)
{
    struct member *parent = find_member(session, (int)notice->parent);
    if (parent && !session->tracer.options.follow)
        parent->subject.has_untraced_child = true;
    else if (parent || session->tracer.options.selectors)
        adopt(session, (int)notice->pid, parent, true);
    else if (session->tracer.options.follow) /* it has outlived its parent already */
        adopt(session, (int)notice->pid,
              &(struct member){.subject.patience =
                                   notice->flags & GCT_WATCH_STOP ? WAIT_STOPPED : WAIT_RUNNING,
                               .named = true},
              true);
}

static void on_exec(struct session *session, int pid)
{
    struct member *member = find_member(session, pid);
    struct error error;
    if (!member) {
        adopt(session, pid, NULL, false);
    } else if (!member->named && !is_selected(session, &member->subject.process)) {
        drop_member(member);
    } else {
        if (member->subject.patience == MUST_MATCH_NOW)
            member->subject.patience = WAIT_RUNNING;
        member->subject.ran_unprobed = member->subject.patience != WAIT_STOPPED;
        if (subject_begin_image(&member->subject, &error) < 0)
            complain(member, &error);
    }
}

/* What ends before it is probed has no record of its own, so the record that it came from says so.
 */
static void note_escape(struct session *session, const struct gct_notice *notice)
{
    const struct session_options *options = &session->tracer.options;
    bool forked = notice->type == GCT_NOTICE_FORK;
    if (options->selectors || (forked ? !options->follow : notice->type != GCT_NOTICE_EXEC) ||
        find_member(session, (int)notice->pid))
        return;
    struct target *origin = archive_find(&session->tracer.archive, (int)notice->parent);
    if (origin)
        target_add_caveat(origin, forked ? "a child" : "the next program",
                          "it ended so soon that it may not have been probed");
}

static void resume(void *context, const struct gct_notice *notice)
{
    (void)context;
    struct process stopped;
    struct error ignored;
    if (notice->stopped && process_open(&stopped, (int)notice->pid, &ignored) == 0) {
        process_resume(&stopped);
        process_close(&stopped);
    }
}

/*
 * Runs in the guardian. A notice leaves the shared ring only once it has been dealt with, so every
 * process that is still stopped has one there, or will when a BPF program under way has finished.
 */
static void resume_everyone(void *context)
{
    struct engine *engine = context;
    engine_watch_nobody(engine);
    engine->on_notice = resume;
    for (int round = 0; round < RESCUE_ROUNDS; round++) {
        engine_read_notices(engine);
        usleep(RESCUE_PAUSE_US);
    }
}

static void on_thread_exit(struct session *session, struct member *member,
                           const struct gct_notice *notice)
{
    struct target *target = archive_find(&session->tracer.archive, (int)notice->pid);
    if (target)
        target_note_thread_exit(target, (int)notice->thread);
    struct error error;
    if (member && member->subject.target && member->subject.target->thread == (int)notice->thread &&
        subject_refresh(&member->subject, &error) < 0)
        complain(member, &error);
}

static void on_notice(void *context, const struct gct_notice *notice)
{
    struct session *session = context;
    struct member *member = session->ended ? NULL : find_member(session, (int)notice->pid);
    struct error error;
    if (!session->ended && notice->type == GCT_NOTICE_FORK)
        on_fork(session, notice);
    else if (!session->ended && notice->type == GCT_NOTICE_EXEC)
        on_exec(session, (int)notice->pid);
    else if (notice->type == GCT_NOTICE_THREAD_EXIT)
        on_thread_exit(session, member, notice);
    else if (member && notice->type == GCT_NOTICE_OVERSPENT)
        subject_balance(&member->subject);
    else if (member && subject_refresh(&member->subject, &error) < 0)
        complain(member, &error);
    if (!session->ended)
        note_escape(session, notice);
    resume(NULL, notice);
}

static void read_notices(void *context)
{
    engine_read_notices(((struct session *)context)->tracer.engine);
}

static void tick(void *context)
{
    struct session *session = context;
    struct error error;
    uint64_t now = monotonic_ns();
    vec_each(member, &session->members)
        if (subject_tick(&(*member)->subject, now, &error) < 0)
            complain(*member, &error);
    if (++session->tick_count % SWEEP_TICKS == 0) {
        read_notices(session); /* some are about targets that the sweep freezes */
        archive_sweep(&session->tracer.archive);
        modules_expire(&session->tracer.modules, now);
    }
    if (session->tick_count % SCAN_TICKS == 0 && !session->ended) {
        scan(session);
        malloc_trim(0);
    }
}

static int start(struct session *session, struct error *error)
{
    struct tracer *tracer = &session->tracer;
    const struct session_options *options = &tracer->options;
    struct engine_limits limits = options->limits;
    limits.events = tracer->modules.planner->modes >> MODE_EVENTS & 1;
    struct engine *engine = tracer->engine = engine_open(options->link, limits, error);
    if (!engine)
        return -1;
    calibrate(engine);
    engine->on_notice = on_notice;
    engine->context = session;
    tracer->archive = (struct archive){.engine = engine,
                                       .modes = &tracer->modes,
                                       .on_retire = options->on_retire,
                                       .context = options->context};
    if (modes_open(
            &tracer->modes,
            &(struct mode_host){engine, session->loop, tracer->modules.planner, options->events},
            error) < 0 ||
        loop_add(session->loop, &session->notices, engine_notice_fd(engine), read_notices, session,
                 error) < 0 ||
        loop_every(session->loop, &session->ticks, BUDGET_TICK_NS, tick, session, error) < 0)
        return -1;
    if (options->selectors)
        engine_watch_everyone(engine);
    scan(session);
    return 0;
}

struct session *session_open(struct loop *loop, struct planner *planner,
                             const struct session_options *options, struct error *error)
{
    struct arena arena = {0};
    struct session *session = arena_new(&arena, struct session);
    *session = (struct session){
        .arena = arena, .loop = loop, .tracer = {.options = *options, .modules.planner = planner}};
    error_set(&session->tracer.disappointment, 0, "the command ended before it could be probed");
    if (start(session, error) == 0)
        return session;
    session_free(session);
    return NULL;
}

void session_stop(struct session *session)
{
    if (session->ended)
        return;
    session->ended = monotonic_ns();
    while (session->members.len)
        drop_member(session->members.at[0]);
    /* A process may be stopped for a notice that has not been read yet. */
    if (session->tracer.engine) {
        engine_watch_nobody(session->tracer.engine);
        engine_read_notices(session->tracer.engine);
    }
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_stop(session);
    if (session->guardian.pid)
        read_notices(session);
    guardian_dismiss(&session->guardian);
    loop_remove(session->loop, &session->notices);
    loop_remove(session->loop, &session->ticks);
    archive_release(&session->tracer.archive);
    modes_close(&session->tracer.modes);
    engine_free(session->tracer.engine);
    modules_release(&session->tracer.modules);
    arena_release(&session->arena);
}

int session_add(struct session *session, int pid, enum patience patience, struct error *error)
{
    struct process process;
    struct member *member = find_member(session, pid);
    if (member) {
        member->named = true;
        return 0;
    }
    if (patience == WAIT_STOPPED && !session->guardian.pid &&
        guardian_start(&session->guardian, resume_everyone, session->tracer.engine, error) < 0)
        return -1;
    member = process_open(&process, pid, error) == 0
                 ? add_member(session, process, patience, true, error)
                 : NULL;
    if (!member)
        return -1;
    if (patience != WAIT_STOPPED && subject_begin_image(&member->subject, error) < 0) {
        drop_member(member);
        return -1;
    }
    if (session->tracer.options.follow)
        adopt_children(session, member);
    return 0;
}

bool session_is_active(const struct session *session)
{
    /* A child that was forked just before its parent exited is still in the notices. */
    if (!session->members.len)
        engine_read_notices(session->tracer.engine);
    return session->members.len;
}

size_t session_count_targets(const struct session *session)
{
    return session->tracer.archive.total;
}

int session_explain(const struct session *session, struct error *error)
{
    *error = session->tracer.disappointment;
    return -1;
}

void session_snapshot(struct session *session, struct snapshot *snapshot)
{
    vec_each(member, &session->members)
        subject_balance(&(*member)->subject);
    uint64_t now = session->ended ?: monotonic_ns();
    const struct archive *archive = &session->tracer.archive;
    snapshot->started_unix_ns = archive->began_unix;
    snapshot->duration_ns = archive->total ? now - archive->began : 0;
    archive_snapshot(&session->tracer.archive, snapshot, now);
}

void session_labels(const struct session *session, struct snapshot *snapshot)
{
    archive_labels(&session->tracer.archive, snapshot);
}
