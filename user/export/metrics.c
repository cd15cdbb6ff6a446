#include "export/metrics.h"

#include <math.h>
#include <search.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum metric {
    TRACED,
    COLLECTIONS,
    PAUSES,
    DISTORTED,
    DISTORTED_PAUSES,
    PHASES,
    PHASE_SELF,
    PHASE_COVERAGE,
    CALLS,
    CALL_COVERAGE,
    CALLS_LOWER_BOUND,
    HEAP,
    GAUGES,
    MISSING,
    LOST,
    HITS,
    OVERHEAD,
    METRICS,
};

static const struct family catalog[METRICS] = {
    [TRACED] = {"gctrace_traced_seconds_total", "Time for which the process was traced.",
                .type = METRIC_COUNTER},
    [COLLECTIONS] = {"gctrace_collections_total", "Collections, as the runtime counts them.",
                     .type = METRIC_COUNTER},
    [PAUSES] = {"gctrace_pause_duration_seconds",
                "Intervals in which the collector kept application code from running.",
                .type = METRIC_HISTOGRAM},
    [DISTORTED] = {"gctrace_distorted_collections_total",
                   "Collections that hot probes slowed. They are in no histogram.",
                   .type = METRIC_COUNTER},
    [DISTORTED_PAUSES] = {"gctrace_distorted_pause_seconds_total",
                          "Time in pauses that hot probes slowed. They are in no histogram.",
                          .type = METRIC_COUNTER},
    [PHASES] = {"gctrace_phase_duration_seconds",
                "Completed spans of a phase, with the phases inside it.", .type = METRIC_HISTOGRAM},
    [PHASE_SELF] = {"gctrace_phase_self_seconds_total",
                    "Time in a phase but in none of its children. It can be summed over phases.",
                    .type = METRIC_COUNTER},
    [PHASE_COVERAGE] = {"gctrace_phase_coverage_ratio",
                        "Share of the traced time in which the probes of a phase were armed.",
                        .type = METRIC_GAUGE},
    [CALLS] = {"gctrace_calls_total", "Calls seen at a counted site.", .type = METRIC_COUNTER},
    [CALL_COVERAGE] = {"gctrace_calls_coverage_ratio",
                       "Share of the traced time in which a counted site was armed.",
                       .type = METRIC_GAUGE},
    [CALLS_LOWER_BOUND] = {"gctrace_calls_lower_bound",
                           "1 if some calls of a counted site cannot be seen.",
                           .type = METRIC_GAUGE},
    [HEAP] = {"gctrace_heap_bytes",
              "Size of the heap at the latest collection: before, after or live.",
              .type = METRIC_GAUGE},
    [GAUGES] = {"gctrace_site_value", "The latest value at any other gauge of the profile.",
                .type = METRIC_GAUGE},
    [MISSING] = {"gctrace_missing_site", "1 for each site that could not be probed.",
                 .type = METRIC_GAUGE},
    [LOST] = {"gctrace_lost_total", "Measurements that were lost.", .type = METRIC_COUNTER},
    [HITS] = {"gctrace_probe_hits_total", "Times that a probe fired.", .type = METRIC_COUNTER},
    [OVERHEAD] = {"gctrace_overhead_seconds_total",
                  "Estimated time that the probes cost the process.", .type = METRIC_COUNTER},
};

#define MAX_OWN_LABELS 3

/* Those of a series beside the ones of its process. One without a value is left out. */
struct own_labels {
    struct label at[MAX_OWN_LABELS];
};

struct builder {
    struct arena *arena;
    const struct process_stats *process;
    struct family families[METRICS];
    void *known; /* a tsearch() tree of struct known_series */
};

struct known_series {
    const char *identity;
    size_t index;
};

static int by_identity(const void *a, const void *b)
{
    return strcmp(((const struct known_series *)a)->identity,
                  ((const struct known_series *)b)->identity);
}

static void add_label(struct arena *arena, struct series *series, struct label label)
{
    if (label.value && *label.value)
        vec_push(arena, &series->labels, {label.name, text_printable(arena, label.value)});
}

/* Finds the series, or appends an empty one. */
static struct series *series_for(struct builder *builder, enum metric metric,
                                 const struct own_labels *own)
{
    struct arena *arena = builder->arena;
    const struct process_stats *process = builder->process;
    struct series series = {.process = process};
    add_label(arena, &series, (struct label){"runtime", process->runtime});
    add_label(arena, &series, (struct label){"process", process->name});
    add_label(arena, &series, (struct label){"pid", arena_printf(arena, "%d", process->pid)});
    for (size_t i = 0; own && i < MAX_OWN_LABELS; i++)
        add_label(arena, &series, own->at[i]);

    struct family *family = &builder->families[metric];
    string_vec parts = {0};
    vec_push(arena, &parts, family->name);
    vec_each(label, &series.labels) {
        vec_push(arena, &parts, label->name);
        vec_push(arena, &parts, label->value);
    }
    struct known_series *fresh = arena_new(arena, struct known_series);
    /* Valid UTF-8 never holds this separator. */
    *fresh = (struct known_series){text_join(arena, &parts, "\xff"), family->series.len};
    struct known_series *const *known = tsearch(fresh, &builder->known, by_identity);
    if (known && *known != fresh)
        return &family->series.at[(*known)->index];
    return vec_push(arena, &family->series, series);
}

static void add_value(struct builder *builder, enum metric metric, const struct own_labels *own,
                      double value)
{
    struct series *series = series_for(builder, metric, own);
    series->value = catalog[metric].type == METRIC_GAUGE ? value : series->value + value;
}

static void add_time(struct builder *builder, enum metric metric, const struct own_labels *own,
                     uint64_t ns)
{
    add_value(builder, metric, own, (double)ns / NS_PER_S);
}

static void add_spans(struct builder *builder, enum metric metric, const struct own_labels *own,
                      const struct histogram *spans)
{
    struct series *series = series_for(builder, metric, own);
    if (series->histogram) {
        struct histogram *sum = arena_new(builder->arena, struct histogram);
        histogram_merge(builder->arena, sum, series->histogram);
        histogram_merge(builder->arena, sum, spans);
        spans = sum;
    }
    series->histogram = spans;
}

static void add_collections(struct builder *builder)
{
    /* None is 0, where not measured is no series. */
    if (!builder->process->collections.len)
        add_value(builder, COLLECTIONS, NULL, 0);
    vec_each(row, &builder->process->collections) {
        struct own_labels own = {
            {{"kind", row->kind ? row->kind : "unknown"}, {"cause", row->cause}}};
        add_value(builder, COLLECTIONS, &own, (double)row->count);
    }
    add_value(builder, DISTORTED, NULL, (double)builder->process->distorted.collections);
}

static void add_gauge(struct builder *builder, const struct gauge *gauge)
{
    const char *name = gauge->name;
    bool is_heap = text_starts(name, "heap_") && text_ends(name + strlen("heap_"), "_bytes");
    if (is_heap)
        name = arena_strndup(builder->arena, name + strlen("heap_"),
                             strlen(name) - strlen("heap__bytes"));
    add_value(builder, is_heap ? HEAP : GAUGES,
              &(struct own_labels){{{is_heap ? "state" : "site", name}}}, (double)gauge->value);
}

static void add_sites(struct builder *builder)
{
    vec_each(phase, &builder->process->phases) {
        struct own_labels own = {
            {{"phase", phase->path}, {"kind", phase->kind}, {"role", role_names[phase->role]}}};
        add_spans(builder, PHASES, &own, &phase->spans);
        add_time(builder, PHASE_SELF, &own, phase->self_ns);
        add_value(builder, PHASE_COVERAGE, &own, phase->coverage);
    }
    vec_each(counter, &builder->process->counters) {
        struct own_labels own = {{{"site", counter->name}}};
        add_value(builder, CALLS, &own, (double)counter->count);
        add_value(builder, CALL_COVERAGE, &own, counter->coverage);
        add_value(builder, CALLS_LOWER_BOUND, &own, counter->lower_bound);
    }
    vec_each(gauge, &builder->process->gauges)
        add_gauge(builder, gauge);
    vec_each(site, &builder->process->missing)
        add_value(builder, MISSING, &(struct own_labels){{{"site", site->name}}}, 1);
}

static void add_process(struct builder *builder, const struct process_stats *process)
{
    builder->process = process;
    add_time(builder, TRACED, NULL, process->duration_ns);
    if (process->has_collections)
        add_collections(builder);
    if (process->has_pauses) {
        add_spans(builder, PAUSES, NULL, &process->pauses);
        add_time(builder, DISTORTED_PAUSES, NULL, process->distorted.pauses.total_ns);
    }
    add_sites(builder);
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        add_value(builder, LOST, &(struct own_labels){{{"reason", loss_names[loss]}}},
                  (double)process->lost[loss]);
    add_value(builder, HITS, NULL, (double)process->hits);
    add_time(builder, OVERHEAD, NULL, process->overhead_ns);
}

static void leave_to_arena(void *known)
{
    (void)known;
}

family_vec metrics_from(struct arena *arena, const struct snapshot *snapshot)
{
    struct builder builder = {.arena = arena};
    memcpy(builder.families, catalog, sizeof(catalog));
    vec_each(process, &snapshot->processes)
        add_process(&builder, process);
    tdestroy(builder.known, leave_to_arena);

    family_vec families = {0};
    for (size_t metric = 0; metric < METRICS; metric++)
        if (builder.families[metric].series.len)
            vec_push(arena, &families, builder.families[metric]);
    return families;
}

struct classic_bucket classic_bucket(const struct histogram *histogram, unsigned index)
{
    int exponent = 2 * (int)index - 18;
    uint32_t slot = (uint32_t)(exponent * GCT_OCTAVE_SLOTS - GCT_INDEX_OF_SLOT_0);
    return (struct classic_bucket){ldexp(1, exponent), histogram_count_through(histogram, slot)};
}
