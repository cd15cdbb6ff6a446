#include "trace/subject.h"

#include <errno.h>

#include "base/text.h"
#include "trace/target_modes.h"

#define FIRST_LOOK_NS (10 * NS_PER_MS)
#define LAST_LOOK_NS (10 * NS_PER_S)
#define LAST_CHECK_NS (60 * NS_PER_S)
/* A child that is going to exec has usually done so by then. */
#define FORK_GRACE_NS (100 * NS_PER_MS)
#define ENDED_TOO_SOON "it ended before it could be probed"

static void describe(struct error *error, const struct subject *subject)
{
    error_prefix(error, "cannot attach to %d (%s)", subject->process.pid, subject->target->name);
}

static void go_live(struct subject *subject)
{
    struct tracer *tracer = subject->tracer;
    struct target *target = subject->target;
    target_begin_modes(target, &subject->process, &tracer->modes);
    target_go_live(target, tracer->options.budget);
    archive_add(&tracer->archive, target);
    subject->check_at = target->began + BUDGET_TICK_NS;
    if (tracer->options.on_tracing)
        tracer->options.on_tracing(tracer->options.context, target);
}

void subject_end_image(struct subject *subject)
{
    struct target *target = subject->target;
    /* A runtime that exits before it has started, as for --version, truly made no collection. */
    if (target && !target->began && subject->patience == WAIT_HELD &&
        startup_end(&target->startup, target->engine, target->pid) &&
        process_has_exited(&subject->process))
        go_live(subject);
    if (target && target->began)
        target_end(target);
    else
        target_free(target);
    subject->target = NULL;
}

/* Returns -1. */
static int give_up(struct subject *subject, struct error *error)
{
    /* A process that is on its way out has nothing more to count. */
    if (process_has_exited(&subject->process) && error->code == ENOENT)
        error_set(error, 0, ENDED_TOO_SOON);
    else if (error->code != ESRCH && !process_has_exited(&subject->process))
        target_add_caveat(subject->target, "the rest of the run", error->what);
    describe(error, subject);
    subject->tracer->disappointment = *error;
    subject_end_image(subject);
    return -1;
}

static int probe(struct subject *subject, struct error *error)
{
    struct target *target = subject->target;
    if (target_refresh(target, &subject->process, subject->patience, error) < 0)
        return -1;
    /* Nothing that it loads later will help a runtime that is there but cannot be probed. */
    bool hopeless = subject->patience == MUST_MATCH_NOW || survey_is_complete(&target->survey);
    return hopeless && !survey_has_sites(&target->survey) ? survey_explain(&target->survey, error)
                                                          : 0;
}

/* A process that is not held can run a new library's code before the probes are in it. */
static void note_late_files(const struct subject *subject, size_t first)
{
    struct target *target = subject->target;
    if (!target->began || subject->held)
        return;
    for (size_t i = first; i < target->probes[0].len; i++)
        if (target->survey.uses.at[i].plan->sites.len)
            target_add_caveat(target, text_basename(target->survey.uses.at[i].mapping.path),
                              subject->patience == WAIT_HELD
                                  ? "probed a moment after it was loaded, so its first calls may "
                                    "be missing"
                                  : "loaded during the trace and probed a moment later, so its "
                                    "first calls may be missing; gctrace -- COMMAND misses none");
}

static void note_late_start(const struct subject *subject)
{
    struct target *target = subject->target;
    if (subject->ran_unprobed && !subject->held && subject->patience != WAIT_POLLING)
        target_add_caveat(target, "the start",
                          "it was probed a moment after a fork, an exec or the loading of its "
                          "runtime, so its first collections may be missing");
    else if (target->startup.awaited_since && subject->tracer->modules.planner->functions.len)
        target_add_caveat(target, "the start",
                          "its runtime can copy its own code as it starts, so named functions "
                          "were probed only after that");
}

int subject_refresh(struct subject *subject, struct error *error)
{
    struct tracer *tracer = subject->tracer;
    struct target *target = subject->target;
    if (!target)
        return 0;
    size_t files_before = target->probes[0].len;
    int status = probe(subject, error);
    /* Ended targets hold their room in the maps until they are swept. */
    if (status < 0 && error->code == ENOSPC) {
        archive_sweep(&tracer->archive);
        status = probe(subject, error);
    }
    if (status < 0)
        return give_up(subject, error);
    note_late_files(subject, files_before);
    if (target->began || target->survey.waiting_since)
        return 0;
    if (survey_has_sites(&target->survey) && !target->startup.pending) {
        note_late_start(subject);
        go_live(subject);
        return 0;
    }
    if (target->startup.pending)
        error_set(&tracer->disappointment, 0, ENDED_TOO_SOON);
    else
        survey_explain(&target->survey, &tracer->disappointment);
    describe(&tracer->disappointment, subject);
    subject->ran_unprobed = true;
    return 0;
}

int subject_begin_image(struct subject *subject, bool just_forked, struct error *error)
{
    struct tracer *tracer = subject->tracer;
    struct target *previous = subject->target;
    bool may_move_code = previous && target_may_move_code(previous);
    if (previous && previous->began)
        previous->fleeting = !budget_hits(previous->shared);
    subject_end_image(subject);
    /*
     * Probes outlive an exec of the same file, so the next runtime would copy their breakpoints. A
     * held process waits until they are gone, and another gets none if it may be about to exec.
     */
    if (may_move_code && subject->held)
        closer_wait(&tracer->engine->closer);
    subject->target = target_new(tracer->engine, &tracer->modules, subject->process.pid);
    if (just_forked && subject->patience != WAIT_HELD)
        subject->target->startup.not_before = monotonic_ns() + FORK_GRACE_NS;
    subject->image_since = monotonic_ns();
    subject->look_delay = FIRST_LOOK_NS;
    subject->look_at = 0;
    return subject_refresh(subject, error);
}

int subject_exec(struct subject *subject, uint64_t when, struct error *error)
{
    /*
     * The image may be this exec's already, if the fork's notice was read late. To begin again
     * would leave a gap in its counts, unless it is held.
     */
    if (!subject->target || subject->held || when > subject->image_since)
        return subject_begin_image(subject, false, error);
    subject->target->startup.not_before = 0;
    return subject_refresh(subject, error);
}

int subject_verify(struct subject *subject, struct error *error)
{
    struct target *target = subject->target;
    if (!target || !target->began)
        return 0;
    /* A program that changes its code mostly does so early. */
    uint64_t now = monotonic_ns(), age = now - target->began;
    subject->check_at = now + (age < LAST_CHECK_NS ? age : LAST_CHECK_NS);
    return target_verify(target, &subject->process, error) < 0 ? give_up(subject, error) : 0;
}

uint64_t subject_waiting_since(const struct subject *subject)
{
    return subject->target ? subject->target->survey.waiting_since : 0;
}

void subject_balance(struct subject *subject)
{
    if (subject->target)
        target_balance(subject->target, &subject->process);
}

int subject_tick(struct subject *subject, uint64_t now, struct error *error)
{
    if (!subject->target)
        return 0;
    subject_balance(subject);
    if (subject->has_untraced_child)
        target_release_children(subject->target, &subject->process);
    subject->has_untraced_child = false;
    if (now >= subject->check_at && subject_verify(subject, error) < 0)
        return -1;

    /* A held process is held again when it has started. To look sooner would be to look unheld. */
    struct target *target = subject->target;
    if (startup_needs_polling(&target->startup, target->engine, target->pid, now) ||
        (target->startup.pending && subject->patience != WAIT_HELD))
        return subject_refresh(subject, error);
    if (subject->patience != WAIT_POLLING || now < subject->look_at ||
        subject_waiting_since(subject) || survey_is_complete(&subject->target->survey))
        return 0;
    subject->look_at = now + subject->look_delay;
    subject->look_delay =
        subject->look_delay < LAST_LOOK_NS / 2 ? subject->look_delay * 2 : LAST_LOOK_NS;
    return subject_refresh(subject, error);
}
