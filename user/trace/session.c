#include "trace/session.h"

#include <math.h>

#include "base/units.h"
#include "kernel/calibrate.h"
#include "trace/collect.h"
#include "trace/modes.h"

/* A process that is being followed. */
struct subject {
    struct session *session;
    struct process process;
    struct watch exit;
    enum patience patience;
    struct target *target; /* its current image; NULL if that could not be probed */
};

struct session {
    struct arena arena;
    struct loop *loop;
    struct session_options options;
    struct engine *engine;
    struct modules modules;
    struct modes modes;
    struct watch notices, ticks;
    VEC(struct subject *) subjects;
    VEC(struct target *) traced; /* every target that went live, in that order */
    uint64_t began, began_unix, ended;
    struct error disappointment; /* why the latest image that had nothing to probe had nothing */
};

static void describe(struct error *error, const struct subject *subject)
{
    error_prefix(error, "cannot attach to %d (%s)", subject->process.pid,
                 subject->target ? subject->target->name : "?");
}

static void end_image(struct subject *subject)
{
    struct target *target = subject->target;
    if (target && target->began)
        target_end(target);
    else
        target_free(target);
    subject->target = NULL;
}

static int refresh(struct subject *subject, bool patient, struct error *error)
{
    struct session *session = subject->session;
    struct target *target = subject->target;

    if (target_refresh(target, &subject->process, patient, error) < 0 ||
        (!patient && !survey_has_sites(&target->survey) &&
         survey_explain(&target->survey, error) < 0)) {
        describe(error, subject);
        session->disappointment = *error;
        end_image(subject);
        return -1;
    }
    if (!survey_has_sites(&target->survey)) {
        survey_explain(&target->survey, &session->disappointment);
        describe(&session->disappointment, subject);
    } else if (!target->began) {
        modes_begin(&session->modes, target, &subject->process);
        target_go_live(target, session->options.max_overhead);
        if (!session->traced.len) {
            session->began = target->began;
            session->began_unix = unix_ns();
        }
        vec_push(&session->arena, &session->traced, target);
        session->options.on_tracing(session->options.context, target);
    }
    return 0;
}

static int begin_image(struct subject *subject, bool patient, struct error *error)
{
    struct session *session = subject->session;
    end_image(subject);
    subject->target = target_new(session->engine, &session->modules, subject->process.pid, error);
    return subject->target ? refresh(subject, patient, error) : -1;
}

static void drop_subject(void *context)
{
    struct subject *subject = context;
    struct session *session = subject->session;
    engine_unwatch(session->engine, subject->process.pid);
    end_image(subject);
    loop_remove(session->loop, &subject->exit);
    process_close(&subject->process);
    for (size_t i = 0; i < session->subjects.len; i++)
        if (session->subjects.at[i] == subject)
            session->subjects.at[i] = session->subjects.at[--session->subjects.len];
    arena_drop(&session->arena, subject);
}

static struct subject *find_subject(const struct session *session, int pid)
{
    vec_each(subject, &session->subjects)
        if ((*subject)->process.pid == pid)
            return *subject;
    return NULL;
}

static void balance_subject(struct subject *subject)
{
    if (subject->target)
        target_balance(subject->target, &subject->process);
}

static void balance(void *context)
{
    const struct session *session = context;
    vec_each(subject, &session->subjects)
        balance_subject(*subject);
}

static void on_notice(void *context, const struct gct_notice *notice)
{
    struct session *session = context;
    struct subject *subject = find_subject(session, (int)notice->pid);
    if (!subject)
        return;
    struct error error;
    int status = 0;
    if (notice->type == GCT_NOTICE_OVERSPENT)
        balance_subject(subject);
    else if (!session->ended && notice->type == GCT_NOTICE_EXEC)
        status = begin_image(subject, true, &error);
    else if (!session->ended && subject->target)
        status = refresh(subject, true, &error);
    if (status < 0 && !process_has_exited(&subject->process))
        session->options.on_failure(session->options.context, &error);
    if (notice->stopped)
        process_resume(&subject->process);
}

static void read_notices(void *context)
{
    engine_read_notices(((struct session *)context)->engine);
}

static int start(struct session *session, struct error *error)
{
    struct engine *engine = session->engine =
        engine_open(session->options.link, session->options.limits, error);
    if (!engine)
        return -1;
    calibrate(engine);
    engine->on_notice = on_notice;
    engine->context = session;
    if (modes_open(&session->modes,
                   &(struct mode_host){engine, session->loop, session->modules.planner},
                   error) < 0 ||
        loop_add(session->loop, &session->notices, engine_notice_fd(engine), read_notices, session,
                 error) < 0)
        return -1;
    return isinf(session->options.max_overhead)
               ? 0
               : loop_every(session->loop, &session->ticks, BUDGET_TICK_NS, balance, session,
                            error);
}

struct session *session_open(struct loop *loop, struct planner *planner,
                             const struct session_options *options, struct error *error)
{
    struct arena arena = {0};
    struct session *session = arena_new(&arena, struct session);
    *session = (struct session){
        .arena = arena, .loop = loop, .options = *options, .modules.planner = planner};
    error_set(&session->disappointment, 0, "the command ended before it could be probed");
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
    vec_each(subject, &session->subjects)
        engine_unwatch(session->engine, (*subject)->process.pid);
    /* A process may be stopped for a notice that has not been read yet. */
    if (session->engine)
        engine_read_notices(session->engine);
    while (session->subjects.len)
        drop_subject(session->subjects.at[0]);
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_stop(session);
    loop_remove(session->loop, &session->notices);
    loop_remove(session->loop, &session->ticks);
    vec_each(target, &session->traced) {
        modes_forget(&session->modes, *target);
        target_free(*target);
    }
    modes_close(&session->modes);
    engine_free(session->engine);
    modules_release(&session->modules);
    arena_release(&session->arena);
}

int session_add(struct session *session, int pid, enum patience patience, struct error *error)
{
    struct process process;
    if (find_subject(session, pid))
        return 0;
    if (process_open(&process, pid, error) < 0)
        return -1;
    struct subject *subject = arena_new(&session->arena, struct subject);
    *subject = (struct subject){.session = session, .process = process, .patience = patience};
    vec_push(&session->arena, &session->subjects, subject);
    if (loop_add(session->loop, &subject->exit, process.pidfd, drop_subject, subject, error) == 0 &&
        engine_watch(session->engine, pid, patience == WAIT_STOPPED ? GCT_WATCH_STOP : 0, error) ==
            0 &&
        (patience == WAIT_STOPPED || begin_image(subject, patience != MUST_MATCH_NOW, error) == 0))
        return 0;
    drop_subject(subject);
    return -1;
}

bool session_is_active(const struct session *session)
{
    return session->subjects.len;
}

size_t session_count_targets(const struct session *session)
{
    return session->traced.len;
}

int session_snapshot(struct session *session, struct snapshot *snapshot, struct error *error)
{
    if (!session->traced.len) {
        *error = session->disappointment;
        return -1;
    }
    balance(session);
    struct arena scratch = {0};
    cell_vec cells = {0};
    int status = engine_read_cells(session->engine, &scratch, &cells, error);
    uint64_t now = session->ended ?: monotonic_ns();
    snapshot->started_unix_ns = session->began_unix;
    snapshot->duration_ns = now - session->began;
    collect_prepare(&cells);
    for (size_t i = 0; status == 0 && i < session->traced.len; i++) {
        collect_target(snapshot, session->traced.at[i], &cells, now);
        modes_collect(&session->modes, session->traced.at[i], &snapshot->arena,
                      &snapshot->processes.at[i]);
    }
    arena_release(&scratch);
    return status;
}
