#include "compare/statistics.h"

#include <math.h>

/* The variance of rounding to a whole number. It is a floor, as equal counts are not exact. */
#define ROUNDING_VARIANCE (1.0 / 12)

static double mean_of(const double_vec *values)
{
    double sum = 0;
    vec_each(value, values)
        sum += *value;
    return values->len ? sum / (double)values->len : NAN;
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
    bool mirrored = x > (a + 1) / (a + b + 2);
    double p = mirrored ? b : a, q = mirrored ? a : b, y = mirrored ? 1 - x : x;
    double fraction = 1;
    for (int m = 100; m >= 0; m--) {
        double even = (m + 1) * (q - m - 1) * y / ((p + 2 * m + 1) * (p + 2 * m + 2));
        double odd = -(p + m) * (p + q + m) * y / ((p + 2 * m) * (p + 2 * m + 1));
        fraction = 1 + odd / (1 + even / fraction);
    }
    double value =
        exp(lgamma(p + q) - lgamma(p) - lgamma(q) + p * log(y) + q * log1p(-y)) / (p * fraction);
    return mirrored ? 1 - value : value;
}

double student_tails(double t, double freedom)
{
    return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student_critical(double tails, double freedom)
{
    double low = 0, high = 1;
    while (student_tails(high, freedom) > tails)
        high *= 2;
    for (int i = 0; i < 32; i++) {
        double middle = (low + high) / 2;
        *(student_tails(middle, freedom) > tails ? &low : &high) = middle;
    }
    return high;
}

struct moments {
    double mean;
    double variance; /* of the mean */
    double freedom;
};

static struct moments moments_of(const double_vec *values, bool logs)
{
    double count = 0, mean = 0, squares = 0;
    vec_each(value, values) {
        double x = logs ? log(*value) : *value, step = x - mean;
        mean += step / ++count;
        squares += step * (x - mean);
    }
    double least = logs ? ROUNDING_VARIANCE / exp(2 * mean) : ROUNDING_VARIANCE;
    return (struct moments){mean, fmax(squares / fmax(count - 1, 1), least) / count, count - 1};
}

static void widen(const double_vec *values, double *least, double *most)
{
    vec_each(value, values) {
        *least = fmin(*least, *value);
        *most = fmax(*most, *value);
    }
}

static double relative(double difference, double before, bool logs)
{
    if (logs)
        return expm1(difference);
    return before > 0 ? fmax(difference / before, -1) : NAN;
}

struct estimate estimate_change(const double_vec *before, const double_vec *after,
                                double confidence)
{
    struct estimate estimate = {mean_of(before), mean_of(after), NAN, NAN, NAN, NAN, 0};
    if (!before->len || !after->len)
        return estimate;
    double least = INFINITY, most = 0;
    widen(before, &least, &most);
    widen(after, &least, &most);
    bool logs = least > 0;
    struct moments a = moments_of(before, logs), b = moments_of(after, logs);
    double difference = b.mean - a.mean;
    if (logs) {
        estimate.before = exp(a.mean);
        estimate.after = exp(b.mean);
    }
    estimate.ratio = relative(difference, a.mean, logs);
    estimate.sign = ORDER(b.mean, a.mean);
    if (before->len < 2 || after->len < 2)
        return estimate;
    if (least >= most)
        return (struct estimate){.before = least, .after = least, .p_value = 1};

    double variance = a.variance + b.variance;
    double freedom = variance * variance /
                     (a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom);
    double reach = student_critical(1 - confidence, freedom) * sqrt(variance);
    estimate.low = relative(difference - reach, a.mean, logs);
    estimate.high = relative(difference + reach, a.mean, logs);
    estimate.p_value = student_tails(difference / sqrt(variance), freedom);
    return estimate;
}

static int by_value(const void *a, const void *b)
{
    return ORDER(**(double *const *)a, **(double *const *)b);
}

void holm_adjust(double **p_values, size_t count)
{
    vec_qsort((void *)p_values, count, sizeof(*p_values), by_value);
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest = fmax(highest, fmin(1, *p_values[i] * (double)(count - i)));
        *p_values[i] = highest;
    }
}

double correlation_time(const double_vec *values)
{
    double mean = mean_of(values), squares = 0, products = 0, count = (double)values->len;
    for (size_t i = 0; i < values->len; i++) {
        squares += (values->at[i] - mean) * (values->at[i] - mean);
        products += i ? (values->at[i] - mean) * (values->at[i - 1] - mean) : 0;
    }
    if (squares <= 0)
        return 1;
    /* A short series understates its own correlation by about this much. */
    double correlation = products / squares;
    correlation = fmin(0.999, fmax(0, correlation + (1 + 3 * correlation) / count));
    return (1 + correlation) / (1 - correlation);
}
