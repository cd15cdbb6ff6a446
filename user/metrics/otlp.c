#include "metrics/otlp.h"

#include <otlp.pb-c.h>
#include <string.h>

#include "base/set.h"
#include "base/text.h"
#include "base/units.h"
#include "gctrace/buckets.h"

#define MAX_REASON_WIDTH 200

typedef VEC(Otlp__KeyValue *) attribute_vec;

struct resource {
    const struct process_labels *process; /* NULL for the agent */
    VEC(const struct series *) series;    /* of the family at hand */
    VEC(Otlp__Metric *) metrics;
};

struct builder {
    struct arena *arena;
    const struct snapshot *snapshot;
    const label_vec *common;
    uint64_t now_ns;
    VEC(struct resource *) resources;
    struct set known; /* the resources again, to find one by its process */
};

/* The rows of a process before and after an exec can have the same labels. */
static int by_process(const void *first, const void *second)
{
    const struct process_labels *a = ((const struct resource *)first)->process;
    const struct process_labels *b = ((const struct resource *)second)->process;
    if (!a || !b)
        return ORDER(a != NULL, b != NULL);
    return ORDER(a->pid, b->pid)
               ?: text_order(a->name, b->name)
               ?: text_order(a->runtime, b->runtime)
               ?: text_order(a->container, b->container)
               ?: text_order(a->service, b->service);
}

static struct resource *resource_of(struct builder *builder, const struct process_labels *process)
{
    struct resource key = {.process = process};
    struct resource *known = set_find(&builder->known, &key);
    if (known)
        return known;
    struct resource *fresh = arena_new(builder->arena, struct resource);
    *fresh = key;
    set_add(&builder->known, fresh);
    return *vec_push(builder->arena, &builder->resources, fresh);
}

/* Returns the attribute's empty value. It replaces any earlier one. */
static Otlp__AnyValue *put(struct arena *arena, attribute_vec *attributes, const char *key)
{
    Otlp__AnyValue *value = arena_new(arena, Otlp__AnyValue);
    otlp__any_value__init(value);
    vec_each(known, attributes)
        if (text_equal((*known)->key, key))
            return (*known)->value = value;
    Otlp__KeyValue *pair = arena_new(arena, Otlp__KeyValue);
    otlp__key_value__init(pair);
    pair->key = (char *)key;
    pair->value = value;
    vec_push(arena, attributes, pair);
    return value;
}

/* The labels of the process are here too, because Prometheus drops a resource's attributes. */
static attribute_vec point_attributes(struct arena *arena, const struct series *series)
{
    attribute_vec attributes = {0};
    vec_each(label, &series->labels)
        put(arena, &attributes, label->name)->string_value = (char *)label->value;
    return attributes;
}

static uint64_t start_of(const struct builder *builder, const struct series *series)
{
    return series->process ? series->process->started_unix_ns
                           : builder->snapshot->agent.started_unix_ns;
}

static Otlp__NumberPoint **number_points(struct builder *builder, const struct resource *resource)
{
    VEC(Otlp__NumberPoint *) points = {0};
    vec_each(series, &resource->series) {
        attribute_vec attributes = point_attributes(builder->arena, *series);
        Otlp__NumberPoint *point = arena_new(builder->arena, Otlp__NumberPoint);
        otlp__number_point__init(point);
        point->n_attributes = attributes.len;
        point->attributes = attributes.at;
        point->start_time_unix_nano = start_of(builder, *series);
        point->time_unix_nano = builder->now_ns;
        point->as_double = (*series)->value;
        vec_push(builder->arena, &points, point);
    }
    return points.at;
}

static void set_buckets(struct arena *arena, Otlp__HistogramPoint *point,
                        const struct histogram *histogram)
{
    const struct bucket *buckets = histogram->buckets.at;
    size_t first = 0, end = histogram->buckets.len;
    if (end && buckets[0].slot == 0)
        point->zero_count = buckets[first++].count;
    if (first == end)
        return;
    Otlp__Buckets *positive = arena_new(arena, Otlp__Buckets);
    otlp__buckets__init(positive);
    /* OpenTelemetry numbers a bucket by its lower bound, and Prometheus by its upper one. */
    positive->offset = (int32_t)buckets[first].slot + GCT_INDEX_OF_SLOT_0 - 1;
    positive->n_bucket_counts = buckets[end - 1].slot - buckets[first].slot + 1;
    positive->bucket_counts = arena_array(arena, uint64_t, positive->n_bucket_counts);
    for (size_t i = first; i < end; i++)
        positive->bucket_counts[buckets[i].slot - buckets[first].slot] = buckets[i].count;
    point->positive = positive;
}

static Otlp__HistogramPoint **histogram_points(struct builder *builder,
                                               const struct resource *resource)
{
    VEC(Otlp__HistogramPoint *) points = {0};
    vec_each(series, &resource->series) {
        const struct histogram *histogram = (*series)->histogram;
        attribute_vec attributes = point_attributes(builder->arena, *series);
        Otlp__HistogramPoint *point = arena_new(builder->arena, Otlp__HistogramPoint);
        otlp__histogram_point__init(point);
        point->n_attributes = attributes.len;
        point->attributes = attributes.at;
        point->start_time_unix_nano = start_of(builder, *series);
        point->time_unix_nano = builder->now_ns;
        point->count = histogram->count;
        point->sum = (double)histogram->total_ns / NS_PER_S;
        point->has_max = histogram->count > 0;
        point->max = (double)histogram->max_ns / NS_PER_S;
        point->scale = GCT_SCHEMA;
        set_buckets(builder->arena, point, histogram);
        vec_push(builder->arena, &points, point);
    }
    return points.at;
}

static void set_points(struct builder *builder, Otlp__Metric *metric, enum metric_type type,
                       const struct resource *resource)
{
    switch (type) {
    case METRIC_GAUGE:
        metric->gauge = arena_new(builder->arena, Otlp__Gauge);
        otlp__gauge__init(metric->gauge);
        metric->gauge->n_data_points = resource->series.len;
        metric->gauge->data_points = number_points(builder, resource);
        break;
    case METRIC_COUNTER:
        metric->sum = arena_new(builder->arena, Otlp__Sum);
        otlp__sum__init(metric->sum);
        metric->sum->aggregation_temporality = OTLP__TEMPORALITY__CUMULATIVE;
        metric->sum->is_monotonic = true;
        metric->sum->n_data_points = resource->series.len;
        metric->sum->data_points = number_points(builder, resource);
        break;
    case METRIC_HISTOGRAM:
        metric->exponential_histogram = arena_new(builder->arena, Otlp__Histogram);
        otlp__histogram__init(metric->exponential_histogram);
        metric->exponential_histogram->aggregation_temporality = OTLP__TEMPORALITY__CUMULATIVE;
        metric->exponential_histogram->n_data_points = resource->series.len;
        metric->exponential_histogram->data_points = histogram_points(builder, resource);
        break;
    }
}

static bool cut_suffix(char *text, const char *suffix)
{
    if (!text_ends(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

/* Reverses OpenTelemetry's translation to Prometheus, so both routes end in the same names. */
static Otlp__Metric describe(struct arena *arena, const struct family *family)
{
    static const struct {
        const char *suffix, *unit;
    } units[] = {{"_seconds", "s"}, {"_bytes", "By"}, {"_ratio", "1"}};
    Otlp__Metric metric = OTLP__METRIC__INIT;
    metric.name = arena_strdup(arena, family->name);
    metric.description = (char *)family->help;
    cut_suffix(metric.name, "_total");
    for (size_t i = 0; i < COUNT_OF(units) && !metric.unit; i++)
        if (cut_suffix(metric.name, units[i].suffix))
            metric.unit = (char *)units[i].unit;
    for (char *at = metric.name; *at; at++)
        if (*at == '_')
            *at = '.';
    return metric;
}

static void add_family(struct builder *builder, const struct family *family)
{
    vec_each(series, &family->series)
        vec_push(builder->arena, &resource_of(builder, series->process)->series, series);
    Otlp__Metric description = describe(builder->arena, family);
    vec_each(each, &builder->resources) {
        struct resource *resource = *each;
        if (!resource->series.len)
            continue;
        Otlp__Metric *metric = arena_new(builder->arena, Otlp__Metric);
        *metric = description;
        set_points(builder, metric, family->type, resource);
        vec_push(builder->arena, &resource->metrics, metric);
        resource->series.len = 0;
    }
}

static void put_process(struct arena *arena, attribute_vec *attributes,
                        const struct process_labels *process, const char *agent_instance)
{
    const struct label texts[] = {{"container.id", process->container_id ?: process->container},
                                  {"process.runtime.name", process->runtime},
                                  {"process.executable.name", process->name}};
    /* Prometheus tells resources apart only by the service's name and instance. */
    char *instance = arena_strdup(arena, agent_instance);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!texts[i].value || !*texts[i].value)
            continue;
        char *value = text_printable(arena, texts[i].value);
        put(arena, attributes, texts[i].name)->string_value = value;
        instance = arena_printf(arena, "%s/%s", instance, value);
    }
    if (!process->pid && process->service)
        instance = arena_printf(arena, "%s/%s", instance, text_printable(arena, process->service));
    if (process->pid) {
        Otlp__AnyValue *pid = put(arena, attributes, "process.pid");
        pid->has_int_value = true;
        pid->int_value = process->pid;
    }
    put(arena, attributes, "service.instance.id")->string_value =
        arena_printf(arena, "%s/%d", instance, process->pid);
}

static Otlp__Resource *identify(struct builder *builder, const struct process_labels *process)
{
    attribute_vec attributes = {0};
    const char *instance = "";
    vec_each(label, builder->common) {
        put(builder->arena, &attributes, label->name)->string_value = (char *)label->value;
        if (text_equal(label->name, "service.instance.id"))
            instance = label->value;
    }
    if (process)
        put_process(builder->arena, &attributes, process, instance);
    Otlp__Resource *resource = arena_new(builder->arena, Otlp__Resource);
    otlp__resource__init(resource);
    resource->n_attributes = attributes.len;
    resource->attributes = attributes.at;
    return resource;
}

/* Writes a request for one resource. Concatenated protobuf messages parse as one merged request. */
static void write_resource(FILE *out, struct builder *builder, const struct resource *resource)
{
    Otlp__Scope scope = OTLP__SCOPE__INIT;
    scope.name = (char *)"gctrace";
    scope.version = (char *)GCTRACE_VERSION;
    Otlp__ScopeMetrics scoped = OTLP__SCOPE_METRICS__INIT, *scopes[] = {&scoped};
    scoped.scope = &scope;
    scoped.n_metrics = resource->metrics.len;
    scoped.metrics = resource->metrics.at;
    Otlp__ResourceMetrics metrics = OTLP__RESOURCE_METRICS__INIT, *resources[] = {&metrics};
    metrics.resource = identify(builder, resource->process);
    metrics.n_scope_metrics = COUNT_OF(scopes);
    metrics.scope_metrics = scopes;
    Otlp__Request request = OTLP__REQUEST__INIT;
    request.n_resource_metrics = COUNT_OF(resources);
    request.resource_metrics = resources;

    uint8_t *bytes = arena_alloc(builder->arena, otlp__request__get_packed_size(&request), 1);
    fwrite(bytes, 1, otlp__request__pack(&request, bytes), out);
    arena_drop(builder->arena, bytes);
}

void otlp_write(FILE *out, const struct snapshot *snapshot, const label_vec *common,
                uint64_t now_unix_ns)
{
    struct arena arena = {0};
    struct builder builder = {.arena = &arena,
                              .snapshot = snapshot,
                              .common = common,
                              .now_ns = now_unix_ns,
                              .known.compare = by_process};
    family_vec families = metrics_from(&arena, snapshot);
    vec_each(family, &families)
        add_family(&builder, family);
    vec_each(resource, &builder.resources)
        write_resource(out, &builder, *resource);
    set_release(&builder.known);
    arena_release(&arena);
}

struct otlp_rejection otlp_read_response(struct arena *arena, const void *bytes, size_t size)
{
    struct otlp_rejection rejection = {0, ""};
    Otlp__Response *response = otlp__response__unpack(NULL, size, bytes);
    const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
    if (partial) {
        rejection.points = partial->rejected_data_points;
        rejection.reason =
            text_fit(arena, text_printable(arena, partial->error_message ?: ""), MAX_REASON_WIDTH);
    }
    otlp__response__free_unpacked(response, NULL);
    return rejection;
}
