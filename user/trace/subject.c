#include "trace/subject.h"

#include <errno.h>

#include "base/text.h"

#define FIRST_LOOK_NS (10 * NS_PER_MS)
#define LAST_LOOK_NS (10 * NS_PER_S)

static void describe(struct error *error, const struct subject *subject)
{
    error_prefix(error, "cannot attach to %d (%s)", subject->process.pid, subject->target->name);
}

void subject_end_image(struct subject *subject)
{
    struct target *target = subject->target;
    if (target && target->began)
        target_end(target);
    else
        target_free(target);
    subject->target = NULL;
}

static int probe(struct subject *subject, struct error *error)
{
    struct target *target = subject->target;
    bool hooks_loader = subject->patience == WAIT_RUNNING || subject->patience == WAIT_STOPPED;
    if (target_refresh(target, &subject->process, hooks_loader, error) < 0)
        return -1;
    /* Nothing that it loads later will help a runtime that is there but cannot be probed. */
    bool hopeless = subject->patience == MUST_MATCH_NOW || survey_is_complete(&target->survey);
    return hopeless && !survey_has_sites(&target->survey) ? survey_explain(&target->survey, error)
                                                          : 0;
}

/* A process that is not stopped can run a new library's code before the probes are in it. */
static void note_late_files(const struct subject *subject, size_t first)
{
    struct target *target = subject->target;
    if (!target->began || subject->patience == WAIT_STOPPED)
        return;
    for (size_t i = first; i < target->survey.uses.len; i++)
        if (target->survey.uses.at[i].plan->sites.len)
            target_add_caveat(target, text_basename(target->survey.uses.at[i].mapping.path),
                              "loaded during the trace and probed a moment later, so its first "
                              "calls may be missing; gctrace -- COMMAND misses none");
}

int subject_refresh(struct subject *subject, struct error *error)
{
    struct tracer *tracer = subject->tracer;
    struct target *target = subject->target;
    if (!target)
        return 0;
    size_t files_before = target->survey.uses.len;
    int status = probe(subject, error);
    /* Ended targets hold their room in the maps until they are swept. */
    if (status < 0 && error->code == ENOSPC) {
        archive_sweep(&tracer->archive);
        status = probe(subject, error);
    }
    if (status == 0)
        note_late_files(subject, files_before);
    if (status < 0) {
        /* A process that is on its way out has nothing more to count. */
        if (error->code != ESRCH && !process_has_exited(&subject->process))
            target_add_caveat(target, "the rest of the run", error->what);
        describe(error, subject);
        tracer->disappointment = *error;
        subject_end_image(subject);
    } else if (!survey_has_sites(&target->survey)) {
        survey_explain(&target->survey, &tracer->disappointment);
        describe(&tracer->disappointment, subject);
        subject->ran_unprobed = subject->patience == WAIT_RUNNING;
    } else if (!target->began) {
        if (subject->ran_unprobed && subject->patience != WAIT_POLLING)
            target_add_caveat(target, "the start",
                              "it was probed a moment after a fork, an exec or the loading of its "
                              "runtime, so its first collections may be missing");
        modes_begin(&tracer->modes, target, &subject->process);
        target_go_live(target, tracer->options.budget);
        archive_add(&tracer->archive, target);
        if (tracer->options.on_tracing)
            tracer->options.on_tracing(tracer->options.context, target);
    }
    return status;
}

int subject_begin_image(struct subject *subject, struct error *error)
{
    if (subject->target && subject->target->began)
        subject->target->fleeting = !budget_hits(subject->target->shared);
    subject_end_image(subject);
    subject->target =
        target_new(subject->tracer->engine, &subject->tracer->modules, subject->process.pid);
    subject->look_delay = FIRST_LOOK_NS;
    subject->look_at = 0;
    return subject_refresh(subject, error);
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

    if (subject->patience != WAIT_POLLING || now < subject->look_at ||
        survey_is_complete(&subject->target->survey))
        return 0;
    subject->look_at = now + subject->look_delay;
    subject->look_delay =
        subject->look_delay < LAST_LOOK_NS / 2 ? subject->look_delay * 2 : LAST_LOOK_NS;
    return subject_refresh(subject, error);
}
