#include <criterion/criterion.h>

#include "base/arena.h"
#include "base/units.h"

Test(units, durations_are_read_with_any_unit_and_seconds_by_default)
{
    const struct {
        const char *text;
        uint64_t ns;
    } cases[] = {{"10", 10000000000},  {"1.5s", 1500000000},  {"100ms", 100000000}, {"7ns", 7},
                 {"5m", 300000000000}, {"2h", 7200000000000}, {"0.3us", 300}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t ns;
        cr_assert(parse_duration(cases[i].text, &ns) && ns == cases[i].ns, "%s", cases[i].text);
    }
}

Test(units, other_text_is_not_a_duration)
{
    const char *cases[] = {"", "s", "-1", " 1", "1x", "1e3", "inf", "0x10", "1.2.3", "9999999h"};
    uint64_t ns;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert(!parse_duration(cases[i], &ns), "%s", cases[i]);
}

Test(units, a_number_is_whole_and_within_its_bounds)
{
    const char *cases[] = {"", "0", "11", "-1", "+1", "1.0", "1 ", "18446744073709551617"};
    uint64_t number;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert(!parse_number(cases[i], 1, 10, &number), "%s", cases[i]);
    cr_assert(parse_number("10", 1, 10, &number) && number == 10);
}

/* The result of a human_ function lasts only to the end of its expression. */
static void assert_reads(struct human found, const char *expected)
{
    cr_assert_str_eq(found.text, expected, "'%s' for '%s'", found.text, expected);
}

Test(units, durations_have_three_digits_also_where_rounding_changes_the_unit)
{
    assert_reads(human_duration(999), "999 ns");
    assert_reads(human_duration(9996), "10.0 us");
    assert_reads(human_duration(999600), "1.00 ms");
    assert_reads(human_duration(4300000000), "4.30 s");
}

Test(units, counts_shares_and_sizes_are_readable)
{
    assert_reads(human_count(999), "999");
    assert_reads(human_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_reads(human_share(0), "0.0%");
    assert_reads(human_share(0.0001), "<0.1%");
    assert_reads(human_bytes(1572864), "1.50 MiB");
}

Test(units, times_are_rfc_3339_in_utc)
{
    uint64_t ns;
    assert_reads(human_time(1000000000123456789, 0), "2001-09-09T01:46:40Z");
    assert_reads(human_time(1000000000123456789, 3), "2001-09-09T01:46:40.123Z");
    cr_assert(parse_time("2001-09-09T01:46:40.123456789Z", &ns) && ns == 1000000000123456789);
    cr_assert(!parse_time("2001-09-09T01:46:40+02:00", &ns));
}
