/*
 * A process can exec, load a library or exit at any moment, and gctrace hears of it later. So
 * nothing here relies on a notice being fresh: each one leads to a look at the process as it is
 * now. A target goes live as soon as it has something to probe. If its code could run before that,
 * because the process was not held, the target says that its first collections may be missing.
 */
#include "trace/tracee.h"

#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "trace/lateness.h"
#include "trace/target_modes.h"

#define FIRST_LOOK_NS (10 * NS_PER_MS)
#define LAST_LOOK_NS (10 * NS_PER_S)
#define LAST_CHECK_NS (60 * NS_PER_S)
/* A launched command's memory use cannot be read after its exit, so it is read this often. */
#define LIMITS_NS (250 * NS_PER_MS)
#define SELECTED_LIMITS_NS (10 * NS_PER_S)
/* A child that is going to exec has usually done so by then. */
#define FORK_GRACE_NS (100 * NS_PER_MS)
#define ENDED_TOO_SOON "it ended before it could be probed"

/* Its own target, and then those of its guests. The body may end any of them. */
#define each_target(item, tracee)                                                           \
    for (size_t nth_ = 0; nth_ <= (tracee)->guests.len; nth_++)                             \
        for (struct target *item = nth_ ? (tracee)->guests.at[nth_ - 1] : (tracee)->target; \
             (item); (item) = NULL)

void tracee_begin_notice(struct tracee *tracee, const struct gct_notice *notice)
{
    tracee->hold = holder_await(tracee->tracer->holder, notice) ? notice : NULL;
    if (!tracee_waiting_since(tracee) || !tracee->noticed_at)
        tracee->noticed_at = notice->time_ns;
}

static void describe(struct error *error, const struct tracee *tracee)
{
    error_prefix(error, "cannot attach to %d (%s)", tracee->process.pid, tracee->target->name);
}

static void go_live(struct tracee *tracee, struct target *target)
{
    struct tracer *tracer = tracee->tracer;
    target_begin_modes(target, &tracee->process, &tracer->modes);
    target_go_live(target, &tracee->process, tracer->options.budget, &tracer->sampler);
    archive_add(&tracer->archive, target);
    tracee->check_at = target->began + TICK_NS;
    tracee_read_surroundings(tracee, target->began);
}

static void announce(struct tracee *tracee)
{
    struct tracer *tracer = tracee->tracer;
    tracer->programs++;
    if (tracer->options.on_tracing)
        tracer->options.on_tracing(tracer->options.context, tracee->target);
}

/* The archive owns a target that has gone live. */
static void end(struct target **target)
{
    if (*target && (*target)->began)
        target_end(*target);
    else
        target_free(*target);
    *target = NULL;
}

void tracee_end_target(struct tracee *tracee)
{
    struct target *target = tracee->target;
    if (!target)
        return;
    /* A runtime that exits before it has started, as for --version, truly made no collection. */
    if (!target->began && tracee->policy == WAIT_HELD &&
        startup_end(&target->startup, target->engine, target->pid) &&
        process_has_exited(&tracee->process)) {
        go_live(tracee, target);
        announce(tracee);
    }
    if (!target->began && tracee->forked_from && tracee->policy != WAIT_HELD &&
        process_has_exited(&tracee->process))
        lateness_note_escape(tracee->tracer, tracee->forked_from, true, tracee->noticed_at);
    if (target->program.waiting_since && tracee->policy != WAIT_POLLING) {
        tracee->tracer->has_unplanned |= !target->began;
        target_add_gap(target, LACKS_WORK, "its latest libraries",
                       "gctrace was still analysing them at the end, so any runtime or named "
                       "function in them was not probed");
    }
    each_target(each, tracee) {
        target_estimate(each, &tracee->process, true);
        if (each->began)
            modes_wind_down(&tracee->tracer->modes, each->shared->serial);
    }
    vec_each(guest, &tracee->guests)
        end(guest);
    tracee->guests = (__typeof__(tracee->guests)){0};
    end(&tracee->target);
}

/* A process that is on its way out has nothing more to count. */
static bool is_leaving(const struct tracee *tracee, const struct error *error)
{
    return error->code == ESRCH || process_has_exited(&tracee->process);
}

/* Returns -1. */
static int give_up(struct tracee *tracee, struct error *error)
{
    const struct target *own = tracee->target;
    if (process_has_exited(&tracee->process) && error->code == ENOENT)
        error_set(error, 0, ENDED_TOO_SOON);
    if (!is_leaving(tracee, error))
        each_target(target, tracee)
            target_add_gap(target, LACKS_EVERY_COUNT, "the rest of the run", error->what);
    if (!own->began && own->program.profile && !tracee->is_left_out &&
        (error->code == ENOSPC || !is_leaving(tracee, error))) {
        tracee->is_left_out = true;
        tracee->tracer->left_out.count++;
        left_out_explain(&tracee->tracer->left_out, error);
    }
    describe(error, tracee);
    tracee->tracer->why_untraced = *error;
    tracee_end_target(tracee);
    /* Wait for the links' descriptors to close, or the next process could not even be counted. */
    if (error->code == EMFILE)
        closer_wait(&tracee->tracer->engine->closer);
    return -1;
}

/* Ends only this guest's target. The other runtimes of the process stay traced. */
static void give_up_guest(struct tracee *tracee, struct target **guest, const struct error *error)
{
    struct arena scratch = {0};
    const struct program *program = &(*guest)->program;
    if (!is_leaving(tracee, error) && (*guest)->began)
        target_add_gap(*guest, LACKS_EVERY_COUNT, "the rest of the run", error->what);
    else if (!is_leaving(tracee, error))
        target_add_gap(tracee->target, LACKS_WORK,
                       arena_printf(&scratch, "%s in %s", program->profile->name,
                                    text_basename(program->mapped.at->mapping.path)),
                       error_text(&scratch, error));
    arena_release(&scratch);
    end(guest);
}

/* One that was launched or named is wanted from its start, as is one that a mode looks into. */
static bool can_wait_for_probes(struct tracee *tracee)
{
    struct tracer *tracer = tracee->tracer;
    return !tracee->is_given && tracee->policy != WAIT_HELD &&
           !(tracer->modules.planner->modes & ~(1U << MODE_EVENTS | 1U << MODE_COUNT)) &&
           pacer_is_crowded(&tracer->engine->pacer) && sampler_is_ready(&tracer->sampler);
}

static int probe(struct tracee *tracee, struct error *error)
{
    struct target *target = tracee->target;
    const struct program *program = &target->program;
    if (!target->began && !target->probes[0].len)
        tracee->was_dormant = target->is_dormant = can_wait_for_probes(tracee);
    if (target_refresh(target, &tracee->process, tracee->policy, error) < 0)
        return -1;
    /* Nothing that it loads later will help a runtime that is there but cannot be probed. */
    bool hopeless =
        !program->waiting_since && (tracee->policy == WAIT_NEVER || program_is_complete(program));
    return hopeless && !program_has_sites(program) ? program_explain(program, error) : 0;
}

static void probe_guests(struct tracee *tracee)
{
    struct tracer *tracer = tracee->tracer;
    struct target *host = tracee->target;
    for (size_t i = 0; i < host->program.guests.len; i++) {
        if (i == tracee->guests.len)
            vec_push(
                &host->arena, &tracee->guests,
                target_new(tracer->engine, &tracer->modules, host->pid, host->has_full_command));
        struct target **guest = &tracee->guests.at[i];
        size_t files_before = *guest ? (*guest)->probes[0].len : 0;
        struct error error;
        if (*guest && target_refresh_guest(*guest, &host->program.guests.at[i], &tracee->process,
                                           tracee->policy, &error) < 0)
            give_up_guest(tracee, guest, &error);
        else if (*guest)
            lateness_note_files(tracee, *guest, files_before);
    }
}

static void start_counting(struct tracee *tracee)
{
    bool is_new = !tracee->target->began;
    each_target(target, tracee) {
        if (target->began || target->startup.pending)
            continue;
        if (is_new)
            lateness_note_start(tracee, target);
        go_live(tracee, target);
    }
    if (!is_new)
        return;
    announce(tracee);
    struct error ignored;
    if (tracee->policy == WAIT_HELD && tracee->tracer->options.follow)
        engine_watch(tracee->tracer->engine, tracee->process.pid,
                     GCT_WATCH_HOLD | GCT_WATCH_CHILDREN | GCT_WATCH_HOLD_FORKS, &ignored);
}

int tracee_refresh(struct tracee *tracee, struct error *error)
{
    struct tracer *tracer = tracee->tracer;
    struct target *target = tracee->target;
    if (!target)
        return 0;
    size_t files_before = target->probes[0].len;
    int status = probe(tracee, error);
    /* Ended targets hold their room in the maps until they are swept. */
    if (status < 0 && error->code == ENOSPC) {
        archive_sweep(&tracer->archive);
        status = probe(tracee, error);
    }
    if (status < 0)
        return give_up(tracee, error);
    lateness_note_files(tracee, target, files_before);
    if (target->program.waiting_since && tracee->policy != WAIT_POLLING) {
        error_set(&tracer->why_untraced, 0,
                  "process %d was let go, and ended while gctrace was still analysing its files",
                  tracee->process.pid);
        error_advise(&tracer->why_untraced,
                     "on a slow machine, let it wait longer with " HOLD_LIMIT_VARIABLE "=1m");
    }
    if (target->program.waiting_since)
        return 0;
    if (target->began || (program_has_sites(&target->program) && !target->startup.pending)) {
        probe_guests(tracee);
        start_counting(tracee);
        return 0;
    }
    if (target->startup.pending)
        error_set(&tracer->why_untraced, 0, ENDED_TOO_SOON);
    else
        program_explain(&target->program, &tracer->why_untraced);
    describe(&tracer->why_untraced, tracee);
    tracee->ran_unprobed = true;
    return 0;
}

int tracee_begin_target(struct tracee *tracee, bool just_forked, struct error *error)
{
    struct tracer *tracer = tracee->tracer;
    bool may_move_code = false;
    each_target(previous, tracee) {
        may_move_code |= target_may_move_code(previous);
        if (previous->began)
            previous->fleeting = !budget_totals(previous->shared).hits;
    }
    tracee_end_target(tracee);
    /*
     * Probes outlive an exec of the same file, so the next runtime would copy their breakpoints. A
     * held process therefore waits here until they are gone. A new child that is not held gets no
     * probes until it has had time to exec.
     */
    if (may_move_code && tracee_is_held(tracee))
        closer_wait(&tracer->engine->closer);
    tracee->target = target_new(tracer->engine, &tracer->modules, tracee->process.pid,
                                tracer->options.full_command);
    if (just_forked && tracee->policy != WAIT_HELD)
        tracee->target->startup.not_before = monotonic_ns() + FORK_GRACE_NS;
    tracee->target_since = monotonic_ns();
    tracee->look_delay = FIRST_LOOK_NS;
    tracee->look_at = 0;
    return tracee_refresh(tracee, error);
}

int tracee_exec(struct tracee *tracee, uint64_t when, struct error *error)
{
    /*
     * If the fork's notice was read after the exec, the current target is already the new program.
     * Starting it again would leave a gap in its counts, unless the process is held.
     */
    tracee->forked_from = 0;
    if (!tracee->target || tracee_is_held(tracee) || when > tracee->target_since)
        return tracee_begin_target(tracee, false, error);
    tracee->target->startup.not_before = 0;
    return tracee_refresh(tracee, error);
}

int tracee_verify(struct tracee *tracee, struct error *error)
{
    struct target *target = tracee->target;
    if (!target || !target->began)
        return 0;
    /* A program that changes its code mostly does so early. */
    uint64_t now = monotonic_ns(), age = now - target->began;
    tracee->check_at = now + MIN(age, LAST_CHECK_NS);
    /* A debugger that ignores SIGCHLD causes no notice. */
    if (tracee_check_debugger(tracee, error) < 0)
        return -1;
    vec_each(guest, &tracee->guests)
        if (*guest && (*guest)->began && target_verify(*guest, &tracee->process, error) < 0)
            give_up_guest(tracee, guest, error);
    each_target(each, tracee) {
        target_check_count(each, &tracee->process);
        program_read_threads(&each->program, &tracee->process);
    }
    return target_verify(target, &tracee->process, error) < 0 ? give_up(tracee, error) : 0;
}

static bool is_suspended(const struct tracee *tracee)
{
    each_target(target, tracee)
        if (target->is_suspended)
            return true;
    return false;
}

int tracee_check_debugger(struct tracee *tracee, struct error *error)
{
    struct target *own = tracee->target;
    if (!own || !own->debugger.is_on)
        return 0;
    bool was_suspended = own->is_suspended;
    if (target_check_debugger(own, &tracee->process, error) < 0)
        return give_up(tracee, error);
    vec_each(guest, &tracee->guests)
        if (*guest && target_check_debugger(*guest, &tracee->process, error) < 0)
            give_up_guest(tracee, guest, error);
    /* No notice has told of the libraries that it loaded meanwhile. */
    return was_suspended && !own->is_suspended ? tracee_refresh(tracee, error) : 0;
}

bool tracee_is_anchored_to(const struct tracee *tracee, int thread)
{
    each_target(target, tracee)
        if (target->anchor.thread == thread)
            return true;
    return false;
}

uint64_t tracee_waiting_since(const struct tracee *tracee)
{
    return tracee->target ? tracee->target->program.waiting_since : 0;
}

bool tracee_has_asked(const struct tracee *tracee)
{
    return tracee->target && tracee->target->program.asked.module;
}

void tracee_read_surroundings(struct tracee *tracee, uint64_t now)
{
    each_target(target, tracee)
        if (!tracee->tracer->options.gives_no_advice)
            target_read_surroundings(target, &tracee->process);
    tracee->read_limits_at =
        now + (tracee->policy == WAIT_POLLING ? SELECTED_LIMITS_NS : LIMITS_NS);
}

void tracee_set_alarm(const struct tracee *tracee)
{
    struct tracer *tracer = tracee->tracer;
    if (tracee->balance_at && tracee->balance_at < tracer->alarm_at)
        loop_fire_at(&tracer->alarm, tracer->alarm_at = tracee->balance_at);
}

void tracee_balance(struct tracee *tracee)
{
    tracee->balance_at = UINT64_MAX;
    each_target(target, tracee) {
        uint64_t next = target_balance(target, &tracee->process);
        tracee->balance_at = MIN(tracee->balance_at, next);
    }
    tracee_set_alarm(tracee);
}

void tracee_estimate(struct tracee *tracee)
{
    each_target(target, tracee)
        target_estimate(target, &tracee->process, false);
}

/*
 * Whether to check now if a runtime is past its startup. A launched process sends a notice then,
 * and is held at it. Polling could see the flag first, and would place probes while it runs.
 */
static bool may_have_started(const struct tracee *tracee, uint64_t now)
{
    bool due = false;
    each_target(target, tracee)
        due |= startup_needs_polling(&target->startup, target->engine, target->pid, now) ||
               (target->startup.pending && tracee->policy != WAIT_HELD);
    return due;
}

int tracee_tick(struct tracee *tracee, uint64_t now, struct error *error)
{
    if (!tracee->target)
        return 0;
    if (is_suspended(tracee) && tracee_check_debugger(tracee, error) < 0)
        return -1;
    tracee_balance(tracee);
    each_target(target, tracee) {
        if (tracee->has_untraced_child)
            target_release_children(target, &tracee->process);
        if (target->began)
            earlier_pause_look(target, &tracee->process, now, &tracee->tracer->may_unwind);
        /* An agent has too many processes to read each count at every tick; see tracee_verify(). */
        if (tracee->policy != WAIT_POLLING)
            target_check_count(target, &tracee->process);
    }
    tracee->has_untraced_child = false;
    if (now >= tracee->read_limits_at)
        tracee_read_surroundings(tracee, now);
    if (now >= tracee->check_at && tracee_verify(tracee, error) < 0)
        return -1;
    bool has_woken = tracee->was_dormant && !tracee->target->is_dormant;
    tracee->was_dormant &= !has_woken;
    if (has_woken || may_have_started(tracee, now))
        return tracee_refresh(tracee, error);
    if (tracee->policy != WAIT_POLLING || now < tracee->look_at || tracee_waiting_since(tracee) ||
        program_is_complete(&tracee->target->program))
        return 0;
    tracee->look_at = now + tracee->look_delay;
    tracee->look_delay = MIN(tracee->look_delay * 2, LAST_LOOK_NS);
    return tracee_refresh(tracee, error);
}
