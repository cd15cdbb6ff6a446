#include "metrics/metrics.h"

#include <math.h>
#include <string.h>

#include "base/set.h"
#include "base/text.h"
#include "base/units.h"
#include "model/call_figures.h"
#include "model/phase_figures.h"

enum metric {
    TRACED,
    COLLECTIONS,
    PAUSES,
    PAUSE_KINDS,
    PAUSE_TIME,
    HELPER_CPU,
    PAGE_FAULTS,
    OPEN_PAUSE,
    LONG_PAUSES,
    RECENT_LONGEST,
    WORST_SHARE,
    WORST_PID,
    LOWER_BOUND,
    ESTIMATED_COUNTS,
    DISTORTED,
    DISTORTED_PAUSES,
    PHASES,
    PHASE_SELF,
    PHASE_ERROR,
    PHASE_COVERAGE,
    COVERED,
    CALLS,
    CALL_COVERAGE,
    CALLS_LOWER_BOUND,
    KIND_CALLS,
    KIND_COLLECTIONS,
    CALL_TIME,
    HEAP,
    ALLOCATED,
    COLLECTED,
    MARKED_PAUSES,
    GAUGES,
    MISSING,
    LOST,
    HITS,
    OVERHEAD,
    UNTRACED,
    TARGETS,
    TARGETS_LIMIT,
    SERIES_LIMIT,
    HIDDEN,
    FAILURES,
    EXPORTS,
    BUILD,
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
    [PAUSE_KINDS] = {"gctrace_paused_seconds_total", "Time in pauses, by their kind and cause.",
                     .type = METRIC_COUNTER},
    [PAUSE_TIME] = {"gctrace_pause_state_seconds_total",
                    "Time in pauses, by what their thread did. The states do not overlap.",
                    .type = METRIC_COUNTER},
    [HELPER_CPU] = {"gctrace_pause_helper_cpu_seconds_total",
                    "CPU time of other threads in the pauses of a parallel collector.",
                    .type = METRIC_COUNTER},
    [PAGE_FAULTS] = {"gctrace_pause_page_faults_total", "Page faults of the threads of pauses.",
                     .type = METRIC_COUNTER},
    [OPEN_PAUSE] = {"gctrace_open_pause_seconds",
                    "Age of the oldest pause that has not ended, or 0. It is in no histogram yet.",
                    .type = METRIC_GAUGE},
    [LONG_PAUSES] = {"gctrace_long_pauses_total", "Pauses of more than 250 ms.",
                     .type = METRIC_COUNTER},
    [RECENT_LONGEST] = {"gctrace_recent_longest_pause_seconds",
                        "The longest pause that ended in the last minute, or 0.",
                        .type = METRIC_GAUGE},
    [WORST_SHARE] = {"gctrace_worst_member_paused_ratio",
                     "Share of the last minute that the process, or a group's worst, was paused.",
                     .type = METRIC_GAUGE},
    [WORST_PID] = {"gctrace_worst_member_pid", "The id of that member of a group.",
                   .type = METRIC_GAUGE},
    [LOWER_BOUND] = {"gctrace_lower_bound",
                     "1 where some collections, or some time in a role, may be left out.",
                     .type = METRIC_GAUGE},
    [ESTIMATED_COUNTS] = {"gctrace_estimated_total",
                          "The part of the collections, or of the pauses, that is an estimate.",
                          .type = METRIC_COUNTER},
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
    [PHASE_ERROR] =
        {"gctrace_phase_self_error_seconds",
         "Half of the 95% interval of a phase's whole self time, if that is an estimate.",
         .type = METRIC_GAUGE},
    [PHASE_COVERAGE] = {"gctrace_phase_coverage_ratio",
                        "Share of the traced time in which the probes of a phase were armed.",
                        .type = METRIC_GAUGE},
    [COVERED] = {"gctrace_covered_collections_total",
                 "Collections throughout which the probes of phases, or of counters, were armed.",
                 .type = METRIC_COUNTER},
    [CALLS] = {"gctrace_calls_total", "Calls seen at a counted site.", .type = METRIC_COUNTER},
    [CALL_COVERAGE] = {"gctrace_calls_coverage_ratio",
                       "Share of the traced time in which a counted site was armed.",
                       .type = METRIC_GAUGE},
    [CALLS_LOWER_BOUND] = {"gctrace_calls_lower_bound",
                           "1 if some calls of a counted site cannot be seen.",
                           .type = METRIC_GAUGE},
    [KIND_CALLS] = {"gctrace_counted_calls_total",
                    "Calls in the collections that were counted whole.", .type = METRIC_COUNTER},
    [KIND_COLLECTIONS] = {"gctrace_counted_collections_total",
                          "Collections in which a site's calls were counted whole.",
                          .type = METRIC_COUNTER},
    [CALL_TIME] = {"gctrace_calls_time_ratio",
                   "Share of the running time of a kind's pauses that a counted function takes.",
                   .type = METRIC_GAUGE},
    [HEAP] = {"gctrace_heap_bytes",
              "Size of the heap at the latest collection: before, after, live, capacity or limit.",
              .type = METRIC_GAUGE},
    [ALLOCATED] = {"gctrace_allocated_bytes_total", "Growth of the heap between collections.",
                   .type = METRIC_COUNTER},
    [COLLECTED] = {"gctrace_collected_objects_total", "Objects that were freed as cyclic garbage.",
                   .type = METRIC_COUNTER},
    [MARKED_PAUSES] = {"gctrace_marked_pauses_total",
                       "Pauses that were mixed collections, or had an evacuation failure.",
                       .type = METRIC_COUNTER},
    [GAUGES] = {"gctrace_site_value", "The latest value at any other gauge of the profile.",
                .type = METRIC_GAUGE},
    [MISSING] = {"gctrace_missing_site", "1 for each site that could not be probed.",
                 .type = METRIC_GAUGE},
    [LOST] = {"gctrace_lost_total", "Measurements that were lost.", .type = METRIC_COUNTER},
    [HITS] = {"gctrace_probe_hits_total", "Times that a probe fired.", .type = METRIC_COUNTER},
    [OVERHEAD] = {"gctrace_overhead_seconds_total",
                  "Estimated time that the probes cost the process.", .type = METRIC_COUNTER},
    [UNTRACED] = {"gctrace_untraced_processes",
                  "Processes with a known runtime that a trace had to leave out.",
                  .type = METRIC_GAUGE},
    [TARGETS] = {"gctrace_targets", "Processes that are being traced.", .type = METRIC_GAUGE},
    [TARGETS_LIMIT] = {"gctrace_targets_limit", "The most processes that can be traced at once.",
                       .type = METRIC_GAUGE},
    [SERIES_LIMIT] = {"gctrace_series_limit", "The most series of processes that are exported.",
                      .type = METRIC_GAUGE},
    [HIDDEN] = {"gctrace_series_limit_hidden_processes",
                "Processes that are left out because of the limit on series.",
                .type = METRIC_GAUGE},
    [FAILURES] = {"gctrace_attach_failures_total", "Selected processes that could not be traced.",
                  .type = METRIC_COUNTER},
    [EXPORTS] = {"gctrace_otlp_exports_total", "Attempts to send metrics over OTLP.",
                 .type = METRIC_COUNTER},
    [BUILD] = {"gctrace_build_info", "1, with the version of gctrace.", .type = METRIC_GAUGE},
};

#define FIRST_CLASSIC_EXPONENT (-18) /* of 2, in seconds */
#define LONG_PAUSE_EXPONENT (-2)
#define MAX_OWN_LABELS 3

/* The labels that a series has beside those of its process. One without a value is left out. */
struct own_labels {
    struct label at[MAX_OWN_LABELS];
};

/* A set of labels, shared by all series that have it. Values are interned, so pointers compare. */
struct row {
    struct label labels[MAX_LABELS];
    size_t label_count;
    uint32_t places[METRICS]; /* of its series in each family, from 1; 0 if it has none */
};

struct builder {
    struct arena *arena;
    const struct process_stats *process;
    struct row common; /* the labels of the process */
    struct family families[METRICS];
    struct set strings, rows;
};

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int by_labels(const void *a, const void *b)
{
    const struct row *x = a, *y = b;
    int order = ORDER(x->label_count, y->label_count);
    for (size_t i = 0; !order && i < x->label_count; i++)
        order = ORDER((uintptr_t)x->labels[i].value, (uintptr_t)y->labels[i].value);
    for (size_t i = 0; !order && i < x->label_count; i++)
        order = strcmp(x->labels[i].name, y->labels[i].name);
    return order;
}

/* Returns the one copy of the text's printable form. */
static const char *intern(struct builder *builder, const char *text)
{
    const char *known = set_find(&builder->strings, text);
    if (known)
        return known;
    return set_add(&builder->strings, text_printable(builder->arena, text));
}

static void add_label(struct builder *builder, struct row *row, struct label label)
{
    if (label.value && *label.value)
        row->labels[row->label_count++] = (struct label){label.name, intern(builder, label.value)};
}

static struct row *row_for(struct builder *builder, const struct own_labels *own)
{
    struct row *fresh = arena_new(builder->arena, struct row);
    *fresh = builder->common;
    for (size_t i = 0; own && i < MAX_OWN_LABELS; i++)
        add_label(builder, fresh, own->at[i]);
    struct row *row = set_add(&builder->rows, fresh);
    if (row != fresh)
        arena_drop(builder->arena, fresh);
    return row;
}

static struct row *row_with(struct builder *builder, const char *name, const char *value)
{
    return row_for(builder, &(struct own_labels){{{name, value}}});
}

/* Finds the series, or appends an empty one. */
static struct series *series_for(struct builder *builder, enum metric metric, struct row *row)
{
    struct family *family = &builder->families[metric];
    if (row->places[metric])
        return &family->series.at[row->places[metric] - 1];
    row->places[metric] = (uint32_t)family->series.len + 1;
    struct series series = {.process = builder->process ? &builder->process->labels : NULL,
                            .labels = {row->labels, row->label_count}};
    return vec_push(builder->arena, &family->series, series);
}

static void add_value(struct builder *builder, enum metric metric, struct row *row, double value)
{
    struct series *series = series_for(builder, metric, row);
    series->value = catalog[metric].type == METRIC_GAUGE ? value : series->value + value;
}

static void add_time(struct builder *builder, enum metric metric, struct row *row, uint64_t ns)
{
    add_value(builder, metric, row, (double)ns / NS_PER_S);
}

static void add_spans(struct builder *builder, enum metric metric, struct row *row,
                      const struct histogram *spans)
{
    struct series *series = series_for(builder, metric, row);
    if (series->histogram) {
        struct histogram *sum = arena_new(builder->arena, struct histogram);
        histogram_merge(builder->arena, sum, series->histogram);
        histogram_merge(builder->arena, sum, spans);
        spans = sum;
    }
    series->histogram = spans;
}

static void add_collections(struct builder *builder, struct row *whole)
{
    /* No collections is a series of 0, since an absent series means "not measured". */
    if (!builder->process->collections.len)
        add_value(builder, COLLECTIONS, whole, 0);
    vec_each(row, &builder->process->collections) {
        struct own_labels own = {
            {{"kind", row->kind ? row->kind : "unknown"}, {"cause", row->cause}}};
        add_value(builder, COLLECTIONS, row_for(builder, &own), (double)row->count);
    }
    add_value(builder, DISTORTED, whole, (double)builder->process->distorted.collections);
    const struct covered *covered = &builder->process->covered;
    if (!builder->process->has_covered)
        return;
    add_value(builder, COVERED, row_with(builder, "probes", "phases"), (double)covered->by_phases);
    add_value(builder, COVERED, row_with(builder, "probes", "counters"),
              (double)covered->by_counters);
}

static void add_gauge(struct builder *builder, const struct gauge *gauge)
{
    const char *name = gauge->name;
    bool is_heap = text_starts(name, "heap_") && text_ends(name + strlen("heap_"), "_bytes");
    if (is_heap)
        name = arena_strndup(builder->arena, name + strlen("heap_"),
                             strlen(name) - strlen("heap__bytes"));
    add_value(builder, is_heap ? HEAP : GAUGES, row_with(builder, is_heap ? "state" : "site", name),
              (double)gauge->value);
}

static void add_phase(struct builder *builder, const struct phase_stats *phase)
{
    struct own_labels own = {
        {{"phase", phase->path}, {"kind", phase->kind}, {"role", role_names[phase->role]}}};
    struct row *row = row_for(builder, &own);
    struct self_figures self = phase_self(builder->process, phase);
    struct histogram *spans = arena_new(builder->arena, struct histogram);
    *spans = phase_spans(builder->arena, phase);
    add_spans(builder, PHASES, row, spans);
    add_time(builder, PHASE_SELF, row, figure_number(phase_own_ns(builder->process, phase)));
    if (phase_is_estimated(builder->process, phase))
        add_value(builder, PHASE_ERROR, row,
                  phase_own_ns(builder->process, phase).error / NS_PER_S);
    add_value(builder, PHASE_COVERAGE, row, phase_coverage(builder->process, phase).of_time);
    if (self.unarmed_ns.value <= 0)
        return;
    own.at[0].value = arena_printf(builder->arena, "%s/" NOT_ARMED, phase->path);
    add_time(builder, PHASE_SELF, row_for(builder, &own), figure_number(self.unarmed_ns));
}

static void add_lower_bounds(struct builder *builder)
{
    const struct process_stats *process = builder->process;
    if (process->has_collections && doubt_of_collections(process))
        add_value(builder, LOWER_BOUND, row_with(builder, "of", "collections"), 1);
    if (process->has_pauses && doubt_of_pause_count(process))
        add_value(builder, LOWER_BOUND, row_with(builder, "of", "pauses"), 1);
    for (enum gct_role role = GCT_ROLE_CONCURRENT; role <= GCT_ROLE_STALL; role++)
        if (process_has_role(process, role) && doubt_of_role(process, role))
            add_value(builder, LOWER_BOUND, row_with(builder, "of", role_names[role]), 1);
}

static void add_estimated_counts(struct builder *builder)
{
    const struct process_stats *process = builder->process;
    if (process->has_unseen && process->has_collections)
        add_value(builder, ESTIMATED_COUNTS, row_with(builder, "of", "collections"),
                  (double)process->unseen.collections);
    if (process->has_unseen && process->has_pauses)
        add_value(builder, ESTIMATED_COUNTS, row_with(builder, "of", "pauses"),
                  (double)process->unseen.pauses);
}

static void add_kind_of_calls(struct builder *builder, const struct counter_stats *counter,
                              const struct kind_calls *kind)
{
    struct kind_call_figures figures = kind_call_figures(builder->process, kind);
    struct row *row =
        row_for(builder,
                &(struct own_labels){{{"site", counter->name}, {"kind", kind->kind ?: "unknown"}}});
    if (figures.calls.certainty != NOT_MEASURED) {
        add_value(builder, KIND_CALLS, row, (double)kind->calls);
        add_value(builder, KIND_COLLECTIONS, row, (double)kind->collections);
    }
    if (figure_is_whole(figures.time_share))
        add_value(builder, CALL_TIME, row, figures.time_share.value);
}

static void add_sites(struct builder *builder)
{
    const struct process_stats *process = builder->process;
    vec_each(phase, &process->phases)
        add_phase(builder, phase);
    vec_each(counter, &process->counters) {
        struct row *row = row_with(builder, "site", counter->name);
        struct figure calls = counter_calls(process, counter);
        add_value(builder, CALLS, row, calls.value);
        add_value(builder, CALL_COVERAGE, row, counter_coverage(process, counter).of_time);
        add_value(builder, CALLS_LOWER_BOUND, row, !figure_is_whole(calls));
        vec_each(kind, &counter->kinds)
            add_kind_of_calls(builder, counter, kind);
    }
    vec_each(gauge, &builder->process->gauges)
        add_gauge(builder, gauge);
    vec_each(site, &process->gaps)
        add_value(builder, MISSING, row_with(builder, "site", site->name), 1);
}

static void add_open_pause(struct builder *builder, struct row *whole)
{
    struct series *series = series_for(builder, OPEN_PAUSE, whole);
    series->value = fmax(series->value, (double)process_open_pause_ns(builder->process) / NS_PER_S);
}

static void add_pauses(struct builder *builder, struct row *whole)
{
    const struct process_stats *process = builder->process;
    const struct histogram *pauses = &process->pauses;
    add_spans(builder, PAUSES, whole, pauses);
    add_time(builder, DISTORTED_PAUSES, whole, process->distorted.pauses.total_ns);
    uint32_t last_short = LONG_PAUSE_EXPONENT * GCT_OCTAVE_SLOTS - GCT_INDEX_OF_SLOT_0;
    add_value(builder, LONG_PAUSES, whole,
              (double)(pauses->count - histogram_count_through(pauses, last_short)));
    if (!process->recent.is_known)
        return;
    add_time(builder, RECENT_LONGEST, whole, process->recent.longest_pause_ns);
    add_value(builder, WORST_SHARE, whole, process->recent.worst_share);
}

static void add_pause_time(struct builder *builder, struct row *whole)
{
    const struct pause_time *time = &builder->process->pause_time;
    vec_each(row, &builder->process->pause_kinds) {
        struct own_labels own = {{{"kind", row->kind ?: "unknown"}, {"cause", row->cause}}};
        add_time(builder, PAUSE_KINDS, row_for(builder, &own),
                 figure_number(spans_total(&row->spans)));
    }
    add_value(builder, PAGE_FAULTS, row_with(builder, "type", "minor"), (double)time->minor_faults);
    add_value(builder, PAGE_FAULTS, row_with(builder, "type", "major"), (double)time->major_faults);
    if (!time->has_times)
        return;
    add_time(builder, PAUSE_TIME, row_with(builder, "state", "on_cpu"), time->on_cpu_ns);
    add_time(builder, PAUSE_TIME, row_with(builder, "state", "run_queue"), time->run_queue_ns);
    add_time(builder, PAUSE_TIME, row_with(builder, "state", "throttled"), time->throttled_ns);
    add_time(builder, PAUSE_TIME, row_with(builder, "state", "blocked"), time->blocked_ns);
    if (time->is_parallel)
        add_time(builder, HELPER_CPU, whole, time->helper_cpu_ns);
}

static void add_heap(struct builder *builder, struct row *whole)
{
    const struct heap *heap = &builder->process->heap;
    if (heap->has_allocated)
        add_value(builder, ALLOCATED, whole, (double)heap->allocated_bytes);
    if (heap->has_collected)
        add_value(builder, COLLECTED, whole, (double)heap->collected_objects);
    if (heap->mixed_pauses)
        add_value(builder, MARKED_PAUSES, row_with(builder, "mark", "mixed"),
                  (double)heap->mixed_pauses);
    if (heap->evacuation_failures)
        add_value(builder, MARKED_PAUSES, row_with(builder, "mark", "evacuation_failed"),
                  (double)heap->evacuation_failures);
}

static void add_process(struct builder *builder, const struct process_stats *process)
{
    builder->process = process;
    builder->common = (struct row){0};
    const struct label labels[MAX_LABELS - MAX_OWN_LABELS] = {
        {"runtime", process->labels.runtime},
        {"process", process->labels.name},
        {"pid",
         process->labels.pid ? arena_printf(builder->arena, "%d", process->labels.pid) : NULL},
        {"container", process->labels.container},
        {"service", process->labels.service},
    };
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        add_label(builder, &builder->common, labels[i]);

    struct row *whole = row_for(builder, NULL);
    add_time(builder, TRACED, whole, process->duration_ns);
    if (process->has_collections)
        add_collections(builder, whole);
    if (process->has_pauses)
        add_pauses(builder, whole);
    if (!process->labels.pid && process->recent.worst_pid)
        add_value(builder, WORST_PID, whole, process->recent.worst_pid);
    if (process->has_pause_time)
        add_pause_time(builder, whole);
    if (process->has_heap)
        add_heap(builder, whole);
    if (process->has_open_pauses)
        add_open_pause(builder, whole);
    add_lower_bounds(builder);
    add_estimated_counts(builder);
    add_sites(builder);
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        add_value(builder, LOST, row_with(builder, "reason", loss_names[loss]),
                  (double)process->lost[loss]);
    add_value(builder, HITS, whole, (double)process->overhead.hits);
    add_time(builder, OVERHEAD, whole, process->overhead.estimated_ns);
}

static void add_agent(struct builder *builder, const struct agent_stats *agent, size_t hidden)
{
    static const char *const reasons[ATTACH_FAILURES] = {[FAILURE_PERMISSION] = "permission",
                                                         [FAILURE_LIMIT] = "limit",
                                                         [FAILURE_NO_SITES] = "no_sites",
                                                         [FAILURE_OTHER] = "other"};
    static const char *const results[EXPORT_RESULTS] = {
        [EXPORT_ACCEPTED] = "accepted", [EXPORT_RETRIED] = "retried", [EXPORT_DROPPED] = "dropped"};
    struct row *whole = row_for(builder, NULL);
    add_value(builder, TARGETS, whole, (double)agent->targets);
    add_value(builder, TARGETS_LIMIT, whole, (double)agent->max_targets);
    add_value(builder, SERIES_LIMIT, whole, (double)agent->max_series);
    add_value(builder, HIDDEN, whole, (double)hidden);
    for (size_t i = 0; i < ATTACH_FAILURES; i++)
        add_value(builder, FAILURES, row_with(builder, "reason", reasons[i]),
                  (double)agent->attach_failures[i]);
    for (size_t i = 0; agent->exports && i < EXPORT_RESULTS; i++)
        add_value(builder, EXPORTS, row_with(builder, "result", results[i]),
                  (double)agent->export_results[i]);
    add_value(builder, BUILD, row_with(builder, "version", GCTRACE_VERSION), 1);
}

/* Adds all the process's series, or none if they would pass the limit. A limit of 0 is none. */
static bool add_if_it_fits(struct builder *builder, const struct process_stats *process,
                           size_t limit)
{
    size_t before[METRICS], total = 0;
    for (size_t metric = 0; metric < METRICS; metric++)
        before[metric] = builder->families[metric].series.len;
    add_process(builder, process);
    for (size_t metric = 0; metric < METRICS; metric++)
        total += builder->families[metric].series.len;
    for (size_t metric = 0; limit && total > limit && metric < METRICS; metric++)
        builder->families[metric].series.len = before[metric];
    return !limit || total <= limit;
}

family_vec metrics_from(struct arena *arena, const struct snapshot *snapshot)
{
    struct builder builder = {
        .arena = arena, .strings.compare = by_text, .rows.compare = by_labels};
    memcpy(builder.families, catalog, sizeof(catalog));
    size_t shown = 0;
    while (shown < snapshot->processes.len &&
           add_if_it_fits(&builder, &snapshot->processes.at[shown], snapshot->agent.max_series))
        shown++;
    builder.process = NULL;
    builder.common = (struct row){0};
    if (snapshot->agent.present)
        add_agent(&builder, &snapshot->agent, snapshot->processes.len - shown);
    else if (snapshot->untraced)
        add_value(&builder, UNTRACED, row_for(&builder, NULL), (double)snapshot->untraced);
    set_release(&builder.strings);
    set_release(&builder.rows);

    family_vec families = {0};
    for (size_t metric = 0; metric < METRICS; metric++)
        if (builder.families[metric].series.len)
            vec_push(arena, &families, builder.families[metric]);
    return families;
}

struct classic_histogram classic_histogram(const struct histogram *histogram)
{
    struct classic_histogram classic;
    uint64_t count = 0;
    size_t next = 0;
    double bound = 1.0 / (1 << -FIRST_CLASSIC_EXPONENT);
    uint32_t slot = FIRST_CLASSIC_EXPONENT * GCT_OCTAVE_SLOTS - GCT_INDEX_OF_SLOT_0;
    for (size_t i = 0; i < CLASSIC_BUCKETS; i++) {
        while (next < histogram->buckets.len && histogram->buckets.at[next].slot <= slot)
            count += histogram->buckets.at[next++].count;
        classic.buckets[i] = (struct classic_bucket){bound, count};
        bound *= 4;
        slot += 2 * GCT_OCTAVE_SLOTS;
    }
    return classic;
}
