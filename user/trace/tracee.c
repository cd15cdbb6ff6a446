/*
 * A process can exec, load a library or exit at any moment, and gctrace hears of it later. So
 * nothing here relies on a notice being fresh: each one leads to a look at the process as it is
 * now. A target goes live as soon as it has something to probe. If its code could run before that,
 * because the process was not held, the target says that its first collections may be missing.
 */
#include "trace/tracee.h"

#include <errno.h>

#include "base/text.h"
#include "trace/target_modes.h"

#define FIRST_LOOK_NS (10 * NS_PER_MS)
#define LAST_LOOK_NS (10 * NS_PER_S)
#define LAST_CHECK_NS (60 * NS_PER_S)
/* A child that is going to exec has usually done so by then. */
#define FORK_GRACE_NS (100 * NS_PER_MS)
#define ENDED_TOO_SOON "it ended before it could be probed"

static void describe(struct error *error, const struct tracee *tracee)
{
    error_prefix(error, "cannot attach to %d (%s)", tracee->process.pid, tracee->target->name);
}

static void go_live(struct tracee *tracee)
{
    struct tracer *tracer = tracee->tracer;
    struct target *target = tracee->target;
    target_begin_modes(target, &tracee->process, &tracer->modes);
    target_go_live(target, tracer->options.budget);
    archive_add(&tracer->archive, target);
    tracee->check_at = target->began + BUDGET_TICK_NS;
    if (tracer->options.on_tracing)
        tracer->options.on_tracing(tracer->options.context, target);
}

void tracee_end_target(struct tracee *tracee)
{
    struct target *target = tracee->target;
    /* A runtime that exits before it has started, as for --version, truly made no collection. */
    if (target && !target->began && tracee->patience == WAIT_HELD &&
        startup_end(&target->startup, target->engine, target->pid) &&
        process_has_exited(&tracee->process))
        go_live(tracee);
    if (target && target->began)
        target_end(target);
    else
        target_free(target);
    tracee->target = NULL;
}

/* Returns -1. */
static int give_up(struct tracee *tracee, struct error *error)
{
    /* A process that is on its way out has nothing more to count. */
    if (process_has_exited(&tracee->process) && error->code == ENOENT)
        error_set(error, 0, ENDED_TOO_SOON);
    else if (error->code != ESRCH && !process_has_exited(&tracee->process))
        target_add_caveat(tracee->target, "the rest of the run", error->what);
    describe(error, tracee);
    tracee->tracer->disappointment = *error;
    tracee_end_target(tracee);
    return -1;
}

static int probe(struct tracee *tracee, struct error *error)
{
    struct target *target = tracee->target;
    if (target_refresh(target, &tracee->process, tracee->patience, error) < 0)
        return -1;
    /* Nothing that it loads later will help a runtime that is there but cannot be probed. */
    bool hopeless = tracee->patience == MUST_MATCH_NOW || survey_is_complete(&target->survey);
    return hopeless && !survey_has_sites(&target->survey) ? survey_explain(&target->survey, error)
                                                          : 0;
}

/* A process that is not held can run a new library's code before the probes are in it. */
static void note_late_files(const struct tracee *tracee, size_t first)
{
    struct target *target = tracee->target;
    if (!target->began || tracee->held)
        return;
    for (size_t i = first; i < target->probes[0].len; i++)
        if (target->survey.mapped.at[i].plan->sites.len)
            target_add_caveat(target, text_basename(target->survey.mapped.at[i].mapping.path),
                              tracee->patience == WAIT_HELD
                                  ? "probed a moment after it was loaded, so its first calls may "
                                    "be missing"
                                  : "loaded during the trace and probed a moment later, so its "
                                    "first calls may be missing; gctrace -- COMMAND misses none");
}

static void note_late_start(const struct tracee *tracee)
{
    struct target *target = tracee->target;
    if (tracee->ran_unprobed && !tracee->held && tracee->patience != WAIT_POLLING)
        target_add_caveat(target, "the start",
                          "it was probed a moment after a fork, an exec or the loading of its "
                          "runtime, so its first collections may be missing");
    else if (target->startup.awaited_since && tracee->tracer->modules.planner->functions.len)
        target_add_caveat(target, "the start",
                          "its runtime can copy its own code as it starts, so named functions "
                          "were probed only after that");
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
    note_late_files(tracee, files_before);
    if (target->began || target->survey.waiting_since)
        return 0;
    if (survey_has_sites(&target->survey) && !target->startup.pending) {
        note_late_start(tracee);
        go_live(tracee);
        return 0;
    }
    if (target->startup.pending)
        error_set(&tracer->disappointment, 0, ENDED_TOO_SOON);
    else
        survey_explain(&target->survey, &tracer->disappointment);
    describe(&tracer->disappointment, tracee);
    tracee->ran_unprobed = true;
    return 0;
}

int tracee_begin_target(struct tracee *tracee, bool just_forked, struct error *error)
{
    struct tracer *tracer = tracee->tracer;
    struct target *previous = tracee->target;
    bool may_move_code = previous && target_may_move_code(previous);
    if (previous && previous->began)
        previous->fleeting = !budget_hits(previous->shared);
    tracee_end_target(tracee);
    /*
     * Probes outlive an exec of the same file, so the next runtime would copy their breakpoints. A
     * held process waits until they are gone, and another gets none if it may be about to exec.
     */
    if (may_move_code && tracee->held)
        closer_wait(&tracer->engine->closer);
    tracee->target = target_new(tracer->engine, &tracer->modules, tracee->process.pid);
    if (just_forked && tracee->patience != WAIT_HELD)
        tracee->target->startup.not_before = monotonic_ns() + FORK_GRACE_NS;
    tracee->target_since = monotonic_ns();
    tracee->look_delay = FIRST_LOOK_NS;
    tracee->look_at = 0;
    return tracee_refresh(tracee, error);
}

int tracee_exec(struct tracee *tracee, uint64_t when, struct error *error)
{
    /*
     * The target may be this exec's already, if the fork's notice was read late. To begin again
     * would leave a gap in its counts, unless it is held.
     */
    if (!tracee->target || tracee->held || when > tracee->target_since)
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
    tracee->check_at = now + (age < LAST_CHECK_NS ? age : LAST_CHECK_NS);
    return target_verify(target, &tracee->process, error) < 0 ? give_up(tracee, error) : 0;
}

uint64_t tracee_waiting_since(const struct tracee *tracee)
{
    return tracee->target ? tracee->target->survey.waiting_since : 0;
}

bool tracee_has_asked(const struct tracee *tracee)
{
    return tracee->target && tracee->target->survey.asked.module;
}

void tracee_balance(struct tracee *tracee)
{
    if (tracee->target)
        target_balance(tracee->target, &tracee->process);
}

int tracee_tick(struct tracee *tracee, uint64_t now, struct error *error)
{
    if (!tracee->target)
        return 0;
    tracee_balance(tracee);
    if (tracee->has_untraced_child)
        target_release_children(tracee->target, &tracee->process);
    tracee->has_untraced_child = false;
    if (now >= tracee->check_at && tracee_verify(tracee, error) < 0)
        return -1;

    /* A held process is held again when it has started. To look sooner would be to look unheld. */
    struct target *target = tracee->target;
    if (startup_needs_polling(&target->startup, target->engine, target->pid, now) ||
        (target->startup.pending && tracee->patience != WAIT_HELD))
        return tracee_refresh(tracee, error);
    if (tracee->patience != WAIT_POLLING || now < tracee->look_at || tracee_waiting_since(tracee) ||
        survey_is_complete(&tracee->target->survey))
        return 0;
    tracee->look_at = now + tracee->look_delay;
    tracee->look_delay =
        tracee->look_delay < LAST_LOOK_NS / 2 ? tracee->look_delay * 2 : LAST_LOOK_NS;
    return tracee_refresh(tracee, error);
}
