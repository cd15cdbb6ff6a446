#include "trace/session.h"

#include <malloc.h>

#include "kernel/calibrate.h"
#include "trace/notices.h"

#define SWEEP_TICKS 10
/* Such a budget can run out before the sampler could be loaded. */
#define TIGHT_BUDGET 0.02
/* A process can change its command line or its cgroup with no exec, and a notice can be lost. */
#define SCAN_TICKS 100

struct session {
    struct arena arena;
    struct loop *loop;
    struct tracer tracer;
    struct watch notices, ticks, plans, sightings;
    struct tracees tracees;
    uint64_t tick_count, ended;
};

/* One at a time, so that a stream of forks and execs leaves the loop time for exits and signals. */
static void read_notice(void *context)
{
    engine_read_notice(((struct session *)context)->tracer.engine);
}

static void on_plans(void *context)
{
    struct session *session = context;
    modules_poll(&session->tracer.modules);
    tracees_resume(&session->tracees);
}

static void on_alarm(void *context)
{
    struct session *session = context;
    uint64_t now = monotonic_ns();
    session->tracer.alarm_at = UINT64_MAX;
    vec_each(tracee, &session->tracees.all) {
        if ((*tracee)->balance_at && (*tracee)->balance_at <= now)
            tracee_balance(*tracee);
        else
            tracee_set_alarm(*tracee);
    }
}

/* A dormant process has been seen at work. */
static void on_sightings(void *context)
{
    struct session *session = context;
    sampler_read(&session->tracer.sampler);
    vec_each(tracee, &session->tracees.all)
        if ((*tracee)->target && (*tracee)->target->is_waking)
            tracee_balance(*tracee);
}

static void report_offspring(struct session *session)
{
    if (!session->tracer.options.follow)
        offspring_report(&session->tracer.offspring, &session->tracer.archive);
}

static void tick(void *context)
{
    struct session *session = context;
    struct error error;
    /* First, so that a program which an exec has replaced is not taken for a changed one. */
    engine_read_notices(session->tracer.engine);
    uint64_t now = monotonic_ns();
    session->tracer.may_unwind = true;
    vec_each(tracee, &session->tracees.all)
        if (tracee_tick(*tracee, now, &error) < 0)
            tracee_complain(*tracee, &error);
    if (session->tracer.sampler.skeleton && !session->sightings.active)
        loop_add(session->loop, &session->sightings, sampler_fd(&session->tracer.sampler),
                 on_sightings, session, &error);
    offspring_look(&session->tracer.offspring, now);
    report_offspring(session);
    /* Not done after each file: a held program would then wait for a new sandbox per library. */
    modules_rest(&session->tracer.modules);
    if (++session->tick_count % SWEEP_TICKS == 0) {
        engine_read_notices(
            session->tracer.engine); /* some are about targets that the sweep freezes */
        archive_sweep(&session->tracer.archive);
        modules_expire(&session->tracer.modules, now);
    }
    if (session->tick_count % SCAN_TICKS == 0 && !session->ended) {
        tracees_scan(&session->tracees);
        malloc_trim(0);
    }
}

/* Its plans stay with the modules. Any error will come again when the process is added. */
static void plan_ahead(struct modules *modules, int pid)
{
    struct error ignored;
    struct process process;
    struct program program;
    if (!pid || process_open(&process, pid, &ignored) < 0)
        return;
    program_init(&program, modules);
    program_scan(&program, &process, 0, &ignored);
    program_release(&program);
    process_close(&process);
}

static int start(struct session *session, struct error *error)
{
    struct tracer *tracer = &session->tracer;
    const struct session_options *options = &tracer->options;
    struct engine_limits limits = options->limits;
    limits.events = tracer->modules.planner->modes >> MODE_EVENTS & 1;
    tracer->modules.on_parser_failure = options->on_parser_failure;
    tracer->modules.context = options->context;
    plan_ahead(&tracer->modules, options->first_pid);
    struct engine *engine = tracer->engine = engine_open(options->link, limits, error);
    if (!engine)
        return -1;
    calibrate(engine);
    tracer->sampler.engine = engine;
    if (options->budget.share <= TIGHT_BUDGET)
        sampler_is_ready(&tracer->sampler);
    tracer->alarm_at = UINT64_MAX;
    tracer->offspring = (struct offspring){.engine = engine, .modules = &tracer->modules};
    engine->on_notice = notices_handle;
    engine->context = &session->tracees;
    tracer->archive = (struct archive){.engine = engine,
                                       .modes = &tracer->modes,
                                       .on_retire = options->on_retire,
                                       .context = options->context};
    if (modes_open(
            &tracer->modes,
            &(struct mode_host){engine, session->loop, tracer->modules.planner, options->events},
            error) < 0 ||
        loop_add(session->loop, &session->notices, engine_notice_fd(engine), read_notice, session,
                 error) < 0 ||
        loop_add(session->loop, &session->plans, modules_fd(&tracer->modules), on_plans, session,
                 error) < 0 ||
        loop_every(session->loop, &tracer->alarm, 0, on_alarm, session, error) < 0 ||
        loop_every(session->loop, &session->ticks, TICK_NS, tick, session, error) < 0)
        return -1;
    if (options->selectors)
        engine_watch_everyone(engine);
    tracees_scan(&session->tracees);
    return 0;
}

struct session *session_open(struct loop *loop, struct planner *planner,
                             const struct session_options *options, struct error *error)
{
    struct session *session =
        arena_new_owner(struct session, .loop = loop, .tracer = {.options = *options});
    session->tracees = (struct tracees){.loop = loop, .tracer = &session->tracer};
    error_set(&session->tracer.why_untraced, 0, "the command ended before it could be probed");
    if (modules_init(&session->tracer.modules, planner, error) == 0 && start(session, error) == 0)
        return session;
    session_free(session);
    return NULL;
}

void session_stop(struct session *session)
{
    if (session->ended)
        return;
    session->ended = monotonic_ns();
    if (session->tracer.offspring.engine && !session->tracer.options.follow)
        engine_read_notices(session->tracer.engine);
    offspring_look(&session->tracer.offspring, UINT64_MAX);
    session->tracees.closed = true;
    struct error error;
    vec_each(tracee, &session->tracees.all) {
        tracee_read_surroundings(*tracee, session->ended);
        if (tracee_verify(*tracee, &error) < 0)
            tracee_complain(*tracee, &error);
    }
    while (session->tracees.all.len)
        tracee_drop(session->tracees.all.at[0]);
    if (session->tracer.engine) {
        engine_watch_nobody(session->tracer.engine);
        engine_read_notices(session->tracer.engine);
    }
    holder_free(session->tracer.holder);
    session->tracer.holder = NULL;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_stop(session);
    loop_remove(session->loop, &session->notices);
    loop_remove(session->loop, &session->ticks);
    loop_remove(session->loop, &session->plans);
    loop_remove(session->loop, &session->sightings);
    loop_remove(session->loop, &session->tracer.alarm);
    archive_release(&session->tracer.archive);
    modes_close(&session->tracer.modes);
    sampler_release(&session->tracer.sampler);
    engine_free(session->tracer.engine);
    modules_release(&session->tracer.modules);
    arena_release(&session->tracer.offspring.arena);
    arena_release(&session->tracer.left_out.arena);
    arena_release(&session->tracees.arena);
    arena_release(&session->arena);
}

/* A failure to probe a process that the user named is an error, so this waits for its plans. */
static int begin_named(struct session *session, struct tracee *tracee, struct error *error)
{
    int status = tracee_begin_target(tracee, false, error);
    while (status == 0 && tracee_waiting_since(tracee)) {
        if (!modules_wait(&session->tracer.modules, UINT64_MAX))
            return fail(error, "interrupted before process %d could be probed",
                        tracee->process.pid);
        status = tracee_refresh(tracee, error);
    }
    tracees_resume(&session->tracees);
    return status;
}

/* If untraced children have a runtime, makes --follow the error's remedy. Returns -1. */
static int point_to_children(const struct session *session, int root, struct error *error)
{
    struct arena scratch = {0};
    const char *children = offspring_describe(&scratch, &session->tracer.offspring, root);
    if (children && !error->code && !session->tracer.options.follow)
        error_advise(error, "%s", children);
    arena_release(&scratch);
    return -1;
}

int session_add(struct session *session, int pid, enum wait_policy policy, struct error *error)
{
    struct process process;
    struct tracee *tracee = tracees_find(&session->tracees, pid);
    if (tracee) {
        tracee->named = true;
        return 0;
    }
    if (policy == WAIT_HELD) {
        session->tracer.holder = holder_open(session->tracer.engine, error);
        if (!session->tracer.holder)
            return -1;
    }
    tracee = process_open(&process, pid, error) == 0
                 ? tracees_add(&session->tracees, process, policy, true, error)
                 : NULL;
    if (!tracee)
        return -1;
    tracee->is_given = true;
    if (policy != WAIT_HELD && !session->tracer.options.follow)
        offspring_add_existing(&session->tracer.offspring, &tracee->process);
    if (policy != WAIT_HELD && begin_named(session, tracee, error) < 0) {
        tracee_drop(tracee);
        return point_to_children(session, pid, error);
    }
    if (session->tracer.options.follow)
        tracees_adopt_children(&session->tracees, pid, tracee);
    return 0;
}

bool session_is_active(const struct session *session)
{
    /* A child that was forked just before its parent exited is still in the notices. */
    if (!session->tracees.all.len)
        engine_read_notices(session->tracer.engine);
    return session->tracees.all.len;
}

bool session_is_planning(const struct session *session)
{
    return tracees_longest_waiting(&session->tracees);
}

size_t session_count_targets(const struct session *session)
{
    return session->tracer.programs;
}

int session_explain(const struct session *session, struct error *error)
{
    *error = session->tracer.why_untraced;
    return point_to_children(session, 0, error);
}

void session_snapshot(struct session *session, struct snapshot *snapshot)
{
    vec_each(tracee, &session->tracees.all) {
        tracee_balance(*tracee);
        tracee_estimate(*tracee);
    }
    uint64_t now = session->ended ?: monotonic_ns();
    const struct archive *archive = &session->tracer.archive;
    report_offspring(session);
    snapshot->untraced = session->tracer.left_out.count;
    if (session->tracer.options.follow)
        snapshot->untraced += offspring_total(&session->tracer.offspring);
    if (snapshot->untraced)
        snapshot->untraced_reason = left_out_reasons(&snapshot->arena, &session->tracer.left_out);
    snapshot->started_unix_ns = archive->began_unix;
    snapshot->duration_ns = archive->total ? now - archive->began : 0;
    archive_snapshot(&session->tracer.archive, snapshot, now);
    vec_each(process, &snapshot->processes)
        if (session->tracer.has_unplanned)
            process_add_gap(&snapshot->arena, process, "other programs",
                            "some ended while gctrace was still analysing their files, so any "
                            "runtime in them has no entry",
                            LACKS_WORK);
}

labels_vec session_labels(const struct session *session, struct arena *arena)
{
    return archive_labels(&session->tracer.archive, arena);
}
