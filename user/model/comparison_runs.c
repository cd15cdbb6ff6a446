#include "model/comparison_runs.h"

#include <math.h>

#include "base/text.h"

static const char partial[] = "the overhead budget disarmed its probes for a while";
static const char distorted[] = "hot probes distorted collections";

static const char too_low[] = "some collections or pauses were not seen";

static struct run_figure *find(const struct run_figures *run, enum row_type type, const char *name)
{
    vec_each(figure, &run->figures)
        if (figure->type == type && text_equal(figure->name, name))
            return figure;
    return NULL;
}

static struct run_figure *add(struct arena *arena, struct run_figures *run, enum row_type type,
                              const char *name, uint64_t total)
{
    struct run_figure *figure = find(run, type, name);
    if (!figure)
        figure = vec_push(arena, &run->figures, {.type = type, .name = arena_strdup(arena, name)});
    figure->total += (double)total;
    return figure;
}

static void add_spans(struct run_figure *figure, const struct histogram *spans,
                      const struct process_stats *process)
{
    figure->count += (double)spans->count;
    figure->probe_ns += (double)spans->probe_ns;
    if (spans->count && !spans->probe_ns)
        figure->unknown_probe_ns +=
            fmin((double)spans->total_ns, (1 + PROBE_ERROR) * (double)process->overhead_ns);
}

static void add_phases(struct arena *arena, struct run_figures *run,
                       const struct process_stats *process)
{
    vec_each(phase, &process->phases) {
        struct run_figure *figure = add(arena, run, ROW_PHASE, phase->path, phase->spans.total_ns);
        add_spans(figure, &phase->spans, process);
        figure->self_ns += (double)phase->self_ns;
        if (phase->coverage < 1)
            figure->caveat = partial;
        run->had_disarmed |= phase->coverage < 1 || phase->unarmed_ns;
    }
}

/* Pauses and collections are seen by the probes of the outermost phases and of those with roles. */
static const char *outline_caveat(const struct process_stats *process)
{
    vec_each(phase, &process->phases)
        if (phase->coverage < 1 &&
            (phase->role == GCT_ROLE_PAUSE || text_basename(phase->path) == phase->path))
            return partial;
    return NULL;
}

static void add_process(struct arena *arena, struct run_figures *run,
                        const struct process_stats *process)
{
    if (process->has_pauses) {
        struct run_figure *pauses = add(arena, run, ROW_PAUSES, "pauses", process->pauses.total_ns);
        add_spans(pauses, &process->pauses, process);
        pauses->caveat = pauses->caveat ?: outline_caveat(process);
    }
    if (process->has_collections) {
        struct run_figure *collections =
            add(arena, run, ROW_COLLECTIONS, "collections", process_collection_total(process));
        collections->caveat = collections->caveat ?: outline_caveat(process);
    }
    add_phases(arena, run, process);
    vec_each(counter, &process->counters) {
        struct run_figure *figure = add(arena, run, ROW_COUNTER, counter->name, counter->count);
        if (counter->coverage < 1)
            figure->caveat = partial;
        else if (counter->lower_bound)
            figure->caveat = "some calls cannot be seen";
    }
    vec_each(site, &process->missing)
        vec_push(arena, &run->missing, arena_strdup(arena, site->name));
    if (process->collections_lower_bound || process->pauses_lower_bound)
        run->left_out = run->left_out ?: too_low;
    if (process->distorted.collections || process->distorted.roots.count ||
        process->distorted.pauses.count)
        run->caveat = distorted;
    else if (process->lost[GCT_MAP_FULL] || process->lost[GCT_TOO_DEEP])
        run->caveat = run->caveat ?: "spans were lost";
    run->overhead_ns += (double)process->overhead_ns;
}

void run_set_add(struct run_set *set, const struct snapshot *snapshot)
{
    struct run_figures *run = vec_push(&set->arena, &set->runs, {0});
    add(&set->arena, run, ROW_WALL, "wall time", snapshot->duration_ns);
    struct snapshot as_run = *snapshot;
    as_run.is_interval = false;
    rate_set_add(&set->rates, &as_run);
    set->untraced += snapshot->untraced;
    run->left_out = snapshot->untraced ? "some processes were not traced" : NULL;
    vec_each(process, &snapshot->processes)
        add_process(&set->arena, run, process);
}

void run_set_release(struct run_set *set)
{
    arena_release(&set->rates.arena);
    arena_release(&set->arena);
    *set = (struct run_set){0};
}

static bool is_missing(const struct run_figures *run, const char *path)
{
    vec_each(name, &run->missing)
        if (text_equal(*name, path) || text_equal(*name, text_basename(path)))
            return true;
    return false;
}

struct run_figure run_figure_of(const struct run_figures *run, enum row_type type, const char *name)
{
    const struct run_figure *found = find(run, type, name);
    bool missing = (type == ROW_PHASE || type == ROW_COUNTER) && is_missing(run, name);
    struct run_figure figure = {type, name, NAN,
                                NAN,  NAN,  .caveat = "it was not measured in every run"};
    if (found)
        figure = *found;
    else if (type == ROW_PHASE && !missing && !run->had_disarmed && !run->caveat)
        figure = (struct run_figure){.type = type, .name = name};

    if (run->left_out && type != ROW_WALL)
        figure.caveat = run->left_out;
    else if (missing)
        figure.caveat = "its site is missing in some runs";
    else if (run->caveat && (type == ROW_PHASE || type == ROW_PAUSES ||
                             (type == ROW_WALL && run->caveat == distorted)))
        figure.caveat = run->caveat;
    return figure;
}
