/* The text format and OpenMetrics, which differ only in their comments and in how bounds look. */
#include "metrics/prometheus.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "metrics/exposition.h"

#define NS_DIGITS 9

static void add_text(struct buffer *out, const char *text)
{
    buffer_add(out, text, strlen(text));
}

/* Formats the value with no more digits than it takes to read back as the same double. */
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

/* Writes number / 10^decimals, and ends the line. */
static void end_with_decimal(struct buffer *out, uint64_t number, int decimals)
{
    for (; decimals && number % 10 == 0; decimals--)
        number /= 10;
    char text[32], *end = text + sizeof(text), *first = end;
    *--first = '\n';
    for (int place = 0; number || place <= decimals; place++, number /= 10) {
        if (decimals && place == decimals)
            *--first = '.';
        *--first = (char)('0' + number % 10);
    }
    buffer_add(out, first, (size_t)(end - first));
}

/* Nearly every value is a count or whole nanoseconds, and printf would dominate a scrape. */
static void end_with_value(struct buffer *out, double value)
{
    double ns = round(value * NS_PER_S);
    if (value >= 0 && value < 0x1p53 && value == floor(value)) {
        end_with_decimal(out, (uint64_t)value, 0);
    } else if (ns >= 0 && ns < 0x1p53 && ns / NS_PER_S == value) {
        end_with_decimal(out, (uint64_t)ns, NS_DIGITS);
    } else {
        add_text(out, shortest(value).text);
        add_text(out, "\n");
    }
}

/* Leaves the brace open, if there is one. */
static void add_labels(struct buffer *out, const struct series *series)
{
    vec_each(label, &series->labels) {
        char *start = buffer_reserve(out, strlen(label->name) + 2 * strlen(label->value) + 4);
        char *next = start;
        *next++ = label == series->labels.at ? '{' : ',';
        next = stpcpy(stpcpy(next, label->name), "=\"");
        for (const char *c = label->value; *c; c++) {
            if (*c == '"' || *c == '\\')
                *next++ = '\\';
            *next++ = *c;
        }
        *next++ = '"';
        out->len += (size_t)(next - start);
    }
}

static void repeat(struct buffer *out, size_t from, size_t to)
{
    char *end = buffer_reserve(out, to - from);
    memcpy(end, out->at + from, to - from);
    out->len += to - from;
}

/* As in: le="0.25"} with a space. OpenMetrics wants 1.0 where the text format has 1. */
static const char *bound_label(unsigned index, bool openmetrics)
{
    static char labels[2][CLASSIC_BUCKETS][64];
    if (index == CLASSIC_BUCKETS)
        return "le=\"+Inf\"} ";
    char *label = labels[openmetrics][index];
    if (!*label) {
        struct human bound =
            shortest(classic_histogram(&(struct histogram){0}).buckets[index].bound_seconds);
        snprintf(label, sizeof(labels[0][0]), "le=\"%s%s\"} ", bound.text,
                 openmetrics && !strpbrk(bound.text, ".e") ? ".0" : "");
    }
    return label;
}

static void add_histogram(struct buffer *out, const struct family *family,
                          const struct series *series, bool openmetrics)
{
    const struct histogram *histogram = series->histogram;
    struct classic_histogram classic = classic_histogram(histogram);
    size_t line = out->len;
    add_text(out, family->name);
    add_text(out, "_bucket");
    size_t labels = out->len;
    add_labels(out, series);
    size_t labels_end = out->len;
    add_text(out, series->labels.len ? "," : "{");
    for (unsigned i = 0; i <= CLASSIC_BUCKETS; i++) {
        if (i > 0)
            repeat(out, line, labels_end + 1);
        add_text(out, bound_label(i, openmetrics));
        end_with_decimal(out, i < CLASSIC_BUCKETS ? classic.buckets[i].count : histogram->count, 0);
    }
    const struct {
        const char *suffix;
        uint64_t number;
        int decimals;
    } totals[] = {{"_sum", histogram->total_ns, NS_DIGITS}, {"_count", histogram->count, 0}};
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        add_text(out, family->name);
        add_text(out, totals[i].suffix);
        repeat(out, labels, labels_end);
        add_text(out, series->labels.len ? "} " : " ");
        end_with_decimal(out, totals[i].number, totals[i].decimals);
    }
}

static void add_series(struct buffer *out, const struct family *family, const struct series *series,
                       bool openmetrics)
{
    if (family->type == METRIC_HISTOGRAM) {
        add_histogram(out, family, series, openmetrics);
        return;
    }
    add_text(out, family->name);
    add_labels(out, series);
    add_text(out, series->labels.len ? "} " : " ");
    end_with_value(out, series->value);
}

static void add_comment(struct buffer *out, const char *keyword, const char *name, const char *text)
{
    const char *parts[] = {"# ", keyword, " ", name, " ", text, "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_text(out, parts[i]);
}

static void describe(struct buffer *out, const struct family *family, const char *name)
{
    static const char *const type_names[] = {
        [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};
    add_comment(out, "HELP", name, family->help);
    add_comment(out, "TYPE", name, type_names[family->type]);
}

static void begin_text(struct buffer *out, const struct family *family)
{
    describe(out, family, family->name);
}

static void begin_openmetrics(struct buffer *out, const struct family *family)
{
    static const char *const units[] = {"_seconds", "_bytes", "_ratio"};
    size_t suffix = family->type == METRIC_COUNTER ? strlen("_total") : 0;
    char *name = arena_strndup(&out->arena, family->name, strlen(family->name) - suffix);
    describe(out, family, name);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_ends(name, units[i]))
            add_comment(out, "UNIT", name, units[i] + 1);
    arena_drop(&out->arena, name);
}

static void add_to_text(struct buffer *out, const struct family *family,
                        const struct series *series)
{
    add_series(out, family, series, false);
}

static void add_to_openmetrics(struct buffer *out, const struct family *family,
                               const struct series *series)
{
    add_series(out, family, series, true);
}

const struct exposition exposition_text = {"text/plain; version=0.0.4; charset=utf-8", begin_text,
                                           add_to_text, ""};
const struct exposition exposition_openmetrics = {
    "application/openmetrics-text; version=1.0.0; charset=utf-8", begin_openmetrics,
    add_to_openmetrics, "# EOF\n"};

void prometheus_write(FILE *out, const struct snapshot *snapshot)
{
    struct arena arena = {0};
    family_vec families = metrics_from(&arena, snapshot);
    struct buffer piece = {0};
    for (struct encoder encoder = {.exposition = &exposition_text, .families = &families};
         !encoder.done;) {
        encoder_next(&encoder, &piece);
        fwrite(piece.at, 1, piece.len, out);
    }
    buffer_release(&piece);
    arena_release(&arena);
}
