/*
 * Delimited protobuf, in which a histogram is both classic and native. Messages that are joined
 * merge, so a family is sent as one message with its name and then one for each series.
 */
#include <math.h>
#include <metrics.pb-c.h>
#include <string.h>

#include "base/units.h"
#include "gctrace/buckets.h"
#include "metrics/exposition.h"

/* One series as a message, with all that it points to. */
struct message {
    Prom__Family family;
    Prom__Metric metric, *metric_list;
    Prom__Label labels[MAX_LABELS], *label_list[MAX_LABELS];
    Prom__Value value;
    Prom__Histogram histogram;
    Prom__Bucket buckets[CLASSIC_BUCKETS], *bucket_list[CLASSIC_BUCKETS];
    Prom__Span spans[GCT_SLOTS / 2], *span_list[GCT_SLOTS / 2];
    int64_t deltas[GCT_SLOTS];
};

static Prom__Span *add_span(struct message *message, int32_t offset)
{
    size_t i = message->histogram.n_positive_span++;
    message->spans[i] = (Prom__Span)PROM__SPAN__INIT;
    message->spans[i].offset = offset;
    return message->span_list[i] = &message->spans[i];
}

static void set_native(struct message *message, const struct histogram *from)
{
    Prom__Histogram *to = &message->histogram;
    to->schema = GCT_SCHEMA;
    /* Slot 0 holds only zero, so it is the zero bucket. */
    to->zero_threshold = ldexp(1, GCT_INDEX_OF_SLOT_0 / GCT_OCTAVE_SLOTS);
    to->positive_span = message->span_list;
    to->positive_delta = message->deltas;
    Prom__Span *span = NULL;
    int32_t next_index = 0;
    uint64_t previous = 0;
    vec_each(bucket, &from->buckets) {
        if (bucket->slot == 0) {
            to->zero_count = bucket->count;
            continue;
        }
        int32_t index = (int32_t)bucket->slot + GCT_INDEX_OF_SLOT_0;
        if (!span || index != next_index)
            span = add_span(message, index - next_index);
        span->length++;
        next_index = index + 1;
        message->deltas[to->n_positive_delta++] = (int64_t)(bucket->count - previous);
        previous = bucket->count;
    }
    /* An empty span is what tells an empty native histogram from a classic one. */
    if (!span)
        add_span(message, 0);
}

static Prom__Histogram *set_histogram(struct message *message, const struct histogram *from)
{
    Prom__Histogram *to = &message->histogram;
    *to = (Prom__Histogram)PROM__HISTOGRAM__INIT;
    to->sample_count = from->count;
    to->sample_sum = (double)from->total_ns / NS_PER_S;
    to->bucket = message->bucket_list;
    to->n_bucket = CLASSIC_BUCKETS;
    struct classic_histogram classic = classic_histogram(from);
    for (unsigned i = 0; i < CLASSIC_BUCKETS; i++) {
        message->buckets[i] = (Prom__Bucket)PROM__BUCKET__INIT;
        message->buckets[i].cumulative_count = classic.buckets[i].count;
        message->buckets[i].upper_bound = classic.buckets[i].bound_seconds;
        to->bucket[i] = &message->buckets[i];
    }
    set_native(message, from);
    return to;
}

static const Prom__Family *set_series(struct message *message, enum metric_type type,
                                      const struct series *series)
{
    Prom__Metric *metric = message->metric_list = &message->metric;
    *metric = (Prom__Metric)PROM__METRIC__INIT;
    metric->label = message->label_list;
    metric->n_label = series->labels.len;
    for (size_t i = 0; i < series->labels.len; i++) {
        message->labels[i] = (Prom__Label)PROM__LABEL__INIT;
        message->labels[i].name = (char *)series->labels.at[i].name;
        message->labels[i].value = (char *)series->labels.at[i].value;
        metric->label[i] = &message->labels[i];
    }
    message->value = (Prom__Value)PROM__VALUE__INIT;
    message->value.value = series->value;
    if (type == METRIC_HISTOGRAM)
        metric->histogram = set_histogram(message, series->histogram);
    else if (type == METRIC_COUNTER)
        metric->counter = &message->value;
    else
        metric->gauge = &message->value;
    message->family = (Prom__Family)PROM__FAMILY__INIT;
    message->family.metric = &message->metric_list;
    message->family.n_metric = 1;
    return &message->family;
}

static void add_message(struct buffer *out, const Prom__Family *message, size_t most_bytes)
{
    out->len += prom__family__pack(message, (uint8_t *)buffer_reserve(out, most_bytes));
}

static void add_varint(struct buffer *out, size_t number)
{
    do {
        buffer_add(out, &(uint8_t){(uint8_t)(number > 0x7f ? number | 0x80 : number)}, 1);
        number >>= 7;
    } while (number);
}

static void begin_family(struct buffer *out, const struct family *family)
{
    static const Prom__Family__Type types[] = {[METRIC_COUNTER] = PROM__FAMILY__TYPE__COUNTER,
                                               [METRIC_GAUGE] = PROM__FAMILY__TYPE__GAUGE,
                                               [METRIC_HISTOGRAM] = PROM__FAMILY__TYPE__HISTOGRAM};
    Prom__Family head = PROM__FAMILY__INIT;
    head.name = (char *)family->name;
    head.help = (char *)family->help;
    head.has_type = true;
    head.type = types[family->type];
    size_t size = prom__family__get_packed_size(&head);
    struct message message;
    vec_each(series, &family->series)
        size += prom__family__get_packed_size(set_series(&message, family->type, series));
    add_varint(out, size);
    add_message(out, &head, prom__family__get_packed_size(&head));
}

static void add_series(struct buffer *out, const struct family *family, const struct series *series)
{
    struct message message;
    /* Measuring costs as much as packing. Strings aside, the struct is larger than its encoding. */
    size_t most_bytes = sizeof(message);
    vec_each(label, &series->labels)
        most_bytes += strlen(label->name) + strlen(label->value);
    add_message(out, set_series(&message, family->type, series), most_bytes);
}

const struct exposition exposition_protobuf = {
    "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited",
    begin_family, add_series, ""};
