#include "export/prometheus.h"

#include <float.h>
#include <stdlib.h>

#include "base/units.h"
#include "export/metrics.h"

/* With no more digits than it takes to read back as the same double. */
static struct human shortest(double value)
{
    struct human result;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(result.text, sizeof(result.text), "%.*g", digits, value);
        if (strtod(result.text, NULL) == value)
            break;
    }
    return result;
}

static void write_label(FILE *out, const struct label *label)
{
    fprintf(out, "%s=\"", label->name);
    for (const char *c = label->value; *c; c++) {
        if (*c == '"' || *c == '\\')
            fputc('\\', out);
        fputc(*c, out);
    }
    fputc('"', out);
}

static void write_sample(FILE *out, const struct family *family, const char *suffix,
                         const struct series *series, const char *bound, double value)
{
    fprintf(out, "%s%s{", family->name, suffix);
    vec_each(label, &series->labels) {
        if (label != series->labels.at)
            fputc(',', out);
        write_label(out, label);
    }
    if (bound)
        fprintf(out, ",le=\"%s\"", bound);
    fprintf(out, "} %s\n", shortest(value).text);
}

static void write_histogram(FILE *out, const struct family *family, const struct series *series)
{
    const struct histogram *histogram = series->histogram;
    for (unsigned i = 0; i < CLASSIC_BUCKETS; i++) {
        struct classic_bucket bucket = classic_bucket(histogram, i);
        write_sample(out, family, "_bucket", series, shortest(bucket.bound_seconds).text,
                     (double)bucket.count);
    }
    write_sample(out, family, "_bucket", series, "+Inf", (double)histogram->count);
    write_sample(out, family, "_sum", series, NULL, (double)histogram->total_ns / NS_PER_S);
    write_sample(out, family, "_count", series, NULL, (double)histogram->count);
}

void prometheus_write(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    static const char *const type_names[] = {
        [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};
    (void)style;
    struct arena arena = {0};
    family_vec families = metrics_from(&arena, snapshot);
    vec_each(family, &families) {
        fprintf(out, "# HELP %s %s\n", family->name, family->help);
        fprintf(out, "# TYPE %s %s\n", family->name, type_names[family->type]);
        vec_each(series, &family->series) {
            if (family->type == METRIC_HISTOGRAM)
                write_histogram(out, family, series);
            else
                write_sample(out, family, "", series, NULL, series->value);
        }
    }
    arena_release(&arena);
}
