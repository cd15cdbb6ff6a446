#include "recording/spans.h"

#include "gctrace/buckets.h"

static void write_statistic(struct json_writer *object, const char *key,
                            const struct histogram *spans, uint64_t ns)
{
    if (spans->count)
        write_count(object, key, ns);
    else
        write_null(object, key);
}

static void write_buckets(struct json_writer *histogram, const struct histogram *spans)
{
    struct json_writer buckets = write_array(histogram, "buckets", SPACING_WIDE);
    vec_each(bucket, &spans->buckets) {
        if (!bucket->slot)
            continue;
        struct json_writer pair = write_array(&buckets, NULL, SPACING_WIDE);
        write_integer(&pair, NULL, (int)bucket->slot + GCT_INDEX_OF_SLOT_0);
        write_count(&pair, NULL, bucket->count);
        write_end(&pair);
    }
    write_end(&buckets);
}

void recording_spans_write(struct json_writer *object, const struct histogram *spans)
{
    write_count(object, "count", spans->count);
    write_count(object, "total_ns", spans->total_ns);
    write_count(object, "probe_ns", spans->probe_ns);
    if (histogram_is_below_probe_cost(spans))
        write_bool(object, "below_probe_cost", true);
    write_statistic(object, "max_ns", spans, spans->max_ns);
    write_statistic(object, "p50_ns", spans, histogram_quantile(spans, 0.5));
    write_statistic(object, "p99_ns", spans, histogram_quantile(spans, 0.99));

    struct json_writer histogram = write_object(object, "histogram", SPACING_WIDE);
    write_count(&histogram, "schema", GCT_SCHEMA);
    write_count(&histogram, "zero_count", histogram_count_through(spans, 0));
    write_buckets(&histogram, spans);
    write_end(&histogram);
}

static void read_histogram(struct histogram *spans, struct field histogram)
{
    struct arena *arena = histogram.reader->arena;
    struct field schema = field_member(&histogram, "schema");
    if (field_count(schema) != GCT_SCHEMA)
        field_reject(schema, "must be %d", GCT_SCHEMA);
    histogram_add_slot(arena, spans, 0, field_count(field_member(&histogram, "zero_count")));

    struct field buckets = field_member(&histogram, "buckets");
    int index = GCT_INDEX_OF_SLOT_0;
    for (size_t i = 0; i < field_length(buckets); i++) {
        struct field pair = field_element(&buckets, i);
        if (field_length(pair) != 2)
            field_reject(pair, "must be [index, count]");
        index =
            field_integer(field_element(&pair, 0), index + 1, GCT_INDEX_OF_SLOT_0 + GCT_SLOTS - 1);
        uint64_t count = field_count(field_element(&pair, 1));
        if (count > UINT64_MAX - spans->count)
            field_reject(pair, "takes the count beyond 64 bits");
        histogram_add_slot(arena, spans, (uint32_t)(index - GCT_INDEX_OF_SLOT_0), count);
    }
}

/*
 * The first release read the kernel's figures while they changed. So one span may be in the buckets
 * and not yet in the total or the maximum, or the reverse. An interval has that at both of its
 * ends, and its buckets do not bound a span that the one before it counted.
 */
static void check_against_buckets(const struct field *object, const struct histogram *spans)
{
    const double rounding = 1 + 1e-9;
    bool is_interval = object->reader->is_interval;
    struct bounds sum = histogram_total_bounds(spans), longest = histogram_span_bounds(spans, 1),
                  second = histogram_span_bounds(spans, 2);
    double total = (double)spans->total_ns, max = (double)spans->max_ns;
    double least_total = sum.least - longest.least - (is_interval ? second.least : 0);
    bool max_is_uncounted = max > longest.most;
    if (spans->count && (max < second.least || (!is_interval && max_is_uncounted &&
                                                total * rounding < least_total + max)))
        field_reject(field_member(object, "max_ns"), "contradicts the histogram");
    if (total * rounding < least_total ||
        (!is_interval && spans->count && total > (sum.most + max) * rounding))
        field_reject(field_member(object, "total_ns"), "contradicts the histogram");
}

/* The quantiles are not read: they follow from the rest. */
struct histogram recording_spans_read(const struct field *object)
{
    struct histogram spans = {.total_ns = field_count(field_member(object, "total_ns"))};
    struct field probe = field_member(object, "probe_ns");
    spans.probe_ns = field_given(probe) ? field_count(probe) : 0;
    read_histogram(&spans, field_member(object, "histogram"));
    struct field count = field_member(object, "count");
    if (field_count(count) != spans.count)
        field_reject(count, "is not the sum of the histogram");
    if (spans.count)
        spans.max_ns = field_count(field_member(object, "max_ns"));
    check_against_buckets(object, &spans);
    return spans;
}
