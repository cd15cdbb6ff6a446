#include <math.h>

#include "base/units.h"
#include "unit/example.h"

TestSuite(histogram, .fini = example_release);

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct histogram of(const uint64_t *spans, size_t count)
{
    struct histogram histogram = {0};
    for (size_t i = 0; i < count; i++)
        histogram_observe(&example.arena, &histogram, spans[i]);
    return histogram;
}

#define OF(...) of((uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

Test(histogram, quantiles_are_within_3_percent_of_exact_ones)
{
    for (uint64_t round = 1; round <= 40; round++) {
        /* From a narrow peak at 100 ns to a spread that reaches hours. */
        uint64_t seed = round, *spans = arena_array(&example.arena, uint64_t, 1600);
        size_t count = round * round;
        for (size_t i = 0; i < count; i++)
            spans[i] = (uint64_t)(100 * exp2((double)round * (double)next_random(&seed) / 0x1p32));
        struct histogram histogram = of(spans, count);
        vec_qsort(spans, count, sizeof(*spans), ascending);
        for (size_t percent = 1; percent <= 100; percent++) {
            size_t rank = (percent * count + 99) / 100;
            double exact = (double)spans[rank - 1];
            double found = (double)histogram_quantile(&histogram, (double)percent / 100);
            cr_assert(fabs(found - exact) <= 0.03 * exact, "p%zu: %g for %g", percent, found,
                      exact);
        }
    }
}

Test(histogram, spans_beyond_32_bits_of_nanoseconds_keep_their_length)
{
    struct histogram histogram = OF(5 * NS_PER_S, 60 * NS_PER_S, 3600 * NS_PER_S);
    cr_assert_eq(histogram.total_ns, 3665 * NS_PER_S);
    cr_assert_eq(histogram.max_ns, 3600 * NS_PER_S);
    cr_assert_float_eq((double)histogram_quantile(&histogram, 0.5), 60e9, 0.022 * 60e9);
}

Test(histogram, quantiles_never_exceed_the_maximum)
{
    struct histogram histogram = OF(NS_PER_S + 1, NS_PER_S + 1, NS_PER_S + 1);
    cr_assert_eq(histogram_quantile(&histogram, 0.5), NS_PER_S + 1);
    cr_assert_eq(histogram_quantile(&(struct histogram){0}, 0.5), 0);
}

Test(histogram, merging_keeps_buckets_ascending_and_unique)
{
    struct histogram into = OF(4 * NS_PER_S, NS_PER_S), from = OF(2 * NS_PER_S, NS_PER_S, 0);
    histogram_merge(&example.arena, &into, &from);
    const struct bucket expected[] = {{0, 1}, {480, 2}, {496, 1}, {512, 1}};
    cr_assert_eq(into.buckets.len, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        cr_assert(into.buckets.at[i].slot == expected[i].slot &&
                  into.buckets.at[i].count == expected[i].count);
    cr_assert(into.count == 5 && into.total_ns == 8 * NS_PER_S && into.max_ns == 4 * NS_PER_S);
    cr_assert_eq(histogram_count_through(&into, 496), 4);
}

Test(histogram, an_interval_does_not_inherit_an_earlier_maximum)
{
    struct histogram earlier = OF(9000, 1000), now = OF(9000, 1000, 2000, 1000);
    struct histogram gain = histogram_since(&example.arena, &now, &earlier);
    cr_assert(gain.count == 2 && gain.total_ns == 3000 && gain.buckets.len == 2);
    cr_assert(gain.max_ns >= 2000 && gain.max_ns < 2090);
}

Test(histogram, a_new_maximum_is_exact)
{
    struct histogram earlier = OF(1000), now = OF(1000, 12345, 7);
    cr_assert_eq(histogram_since(&example.arena, &now, &earlier).max_ns, 12345);
    cr_assert_eq(histogram_since(&example.arena, &now, &now).max_ns, 0);
}
