#include "compare/runs.h"

#include <math.h>

#include "base/text.h"
#include "model/call_figures.h"
#include "model/phase_figures.h"
#include "model/process_figures.h"

static struct run_figure *find(const struct run_figures *run, enum row_type type, const char *name)
{
    vec_each(figure, &run->figures)
        if (figure->type == type && text_equal(figure->name, name))
            return figure;
    return NULL;
}

static struct run_figure *add(struct arena *arena, struct run_figures *run, enum row_type type,
                              const char *name, struct figure total)
{
    struct run_figure *figure = find(run, type, name);
    if (!figure)
        figure = vec_push(arena, &run->figures, {.type = type, .name = arena_strdup(arena, name)});
    figure->total = figure_sum(figure->total, total);
    return figure;
}

static void add_spans(struct run_figure *figure, struct figure count, const struct histogram *spans,
                      const struct process_stats *process)
{
    figure->count = figure_sum(figure->count, count);
    figure->probe_ns += (double)spans->probe_ns;
    if (spans->count && !spans->probe_ns)
        figure->unknown_probe_ns += fmin(
            (double)spans->total_ns, (1 + PROBE_ERROR) * (double)process->overhead.estimated_ns);
}

static void add_process(struct arena *arena, struct run_figures *run,
                        const struct process_stats *process)
{
    if (process->has_pauses)
        add_spans(add(arena, run, ROW_PAUSES, "pauses", process_role(process, GCT_ROLE_PAUSE).ns),
                  process_pause_count(process), &process->pauses, process);
    if (process->has_collections)
        add(arena, run, ROW_COLLECTIONS, "collections", process_collection_count(process));
    vec_each(phase, &process->phases) {
        struct phase_figures own = phase_figures(process, phase);
        struct run_figure *figure = add(arena, run, ROW_PHASE, phase->path, own.total_ns);
        add_spans(figure, own.count, &phase->spans, process);
        figure->self_ns = figure_sum(figure->self_ns, own.self.own_ns);
    }
    vec_each(counter, &process->counters)
        add(arena, run, ROW_COUNTER, counter->name, counter_calls(process, counter));
    vec_each(gap, &process->gaps)
        vec_push(arena, &run->missing, arena_strdup(arena, gap->name));
    run->doubt = run->doubt ?: doubt_of_work(process);
    run->phase_doubt = run->phase_doubt ?: doubt_of_phases(process);
    run->absent_doubt = run->absent_doubt ?: doubt_of_absent_phases(process);
    run->overhead_ns += (double)process->overhead.estimated_ns;
}

void run_set_add(struct run_set *set, const struct snapshot *snapshot)
{
    struct run_figures *run = vec_push(&set->arena, &set->runs, {0});
    struct snapshot as_run = *snapshot;
    as_run.is_interval = false;
    rate_set_add(&set->rates, &as_run);
    set->untraced += snapshot->untraced;
    run->doubt = snapshot->untraced ? why_untraced : NULL;
    struct figure wall = figure_exact((double)snapshot->duration_ns);
    vec_each(process, &snapshot->processes) {
        add_process(&set->arena, run, process);
        /* Hot probes may have caused any part of the wall time, so its error is all of it. */
        if (process_is_distorted(process))
            wall = figure_estimated(wall.value, wall.value, why_distorted);
    }
    add(&set->arena, run, ROW_WALL, "wall time", wall);
}

void run_set_release(struct run_set *set)
{
    arena_release(&set->rates.arena);
    arena_release(&set->arena);
    *set = (struct run_set){0};
}

struct run_figure run_figure_of(const struct run_figures *run, enum row_type type, const char *name)
{
    const struct run_figure *found = find(run, type, name);
    struct run_figure figure = found ? *found : (struct run_figure){.type = type, .name = name};
    const char *why = type == ROW_WALL ? NULL : run->doubt;
    if ((type == ROW_PHASE || type == ROW_COUNTER) &&
        (text_is_among(name, &run->missing) || text_is_among(text_basename(name), &run->missing)))
        why = why ?: "its site is missing in some runs";
    if (type == ROW_PHASE)
        why = why ?: found ? run->phase_doubt : run->absent_doubt;
    else if (!found)
        why = why ?: "it was not measured in every run";
    figure.total = figure_at_least(figure.total, why);
    figure.count = figure_at_least(figure.count, why);
    figure.self_ns = figure_at_least(figure.self_ns, why);
    return figure;
}
