#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arena.h"

static const struct {
    const char *name;
    double ns;
} time_units[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6}, {"s", 1e9},
                  {"m", 60e9}, {"h", 3600e9}, {"", 1e9}};

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static int64_t monotonic_offset;

uint64_t monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC) - (uint64_t)monotonic_offset;
}

struct timespec monotonic_deadline(uint64_t ns)
{
    ns += (uint64_t)monotonic_offset;
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

void monotonic_set_offset(int64_t ns)
{
    monotonic_offset = ns;
}

uint64_t unix_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

bool parse_duration(const char *text, uint64_t *ns)
{
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text || unit != text + strspn(text, "0123456789."))
        return false;
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        if (strcmp(unit, time_units[i].name) == 0 && number * time_units[i].ns < 0x1p62) {
            *ns = (uint64_t)__builtin_round(number * time_units[i].ns);
            return true;
        }
    }
    return false;
}

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno && *number >= least && *number <= most;
}

static struct human three_digits(double value, const char *unit)
{
    struct human result;
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, unit);
    return result;
}

struct human human_duration(uint64_t ns)
{
    struct human result;
    if (ns < NS_PER_US) {
        snprintf(result.text, sizeof(result.text), "%" PRIu64 " ns", ns);
        return result;
    }
    size_t unit = 1;
    while (time_units[unit].ns < 1e9 && (double)ns / time_units[unit].ns >= 999.5)
        unit++;
    return three_digits((double)ns / time_units[unit].ns, time_units[unit].name);
}

struct human human_count(uint64_t count)
{
    struct human result = {""};
    char digits[24], *end = result.text;
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

struct human human_share(double fraction)
{
    struct human result = {"<0.1%"};
    if (fraction <= 0 || fraction >= 0.0005)
        snprintf(result.text, sizeof(result.text), "%.1f%%", fraction * 100);
    return result;
}

struct human human_bytes(uint64_t bytes)
{
    static const char *const names[] = {"KiB", "MiB", "GiB", "TiB"};
    struct human result;
    if (bytes < 1024) {
        snprintf(result.text, sizeof(result.text), "%" PRIu64 " B", bytes);
        return result;
    }
    size_t unit = 0;
    double value = (double)bytes / 1024;
    for (; value >= 1024 && unit + 1 < COUNT_OF(names); unit++)
        value /= 1024;
    return three_digits(value, names[unit]);
}

struct human human_time(uint64_t since_epoch_ns, int digits)
{
    struct human result;
    time_t seconds = (time_t)(since_epoch_ns / NS_PER_S);
    struct tm parts;
    char fraction[12];
    size_t used = strftime(result.text, sizeof(result.text), "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(fraction, sizeof(fraction), ".%09u", (unsigned)(since_epoch_ns % NS_PER_S));
    snprintf(result.text + used, sizeof(result.text) - used, "%.*sZ", digits ? digits + 1 : 0,
             fraction);
    return result;
}

bool parse_time(const char *text, uint64_t *since_epoch_ns)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest || parts.tm_year < 70 || parts.tm_year > 300)
        return false;
    *since_epoch_ns = (uint64_t)timegm(&parts) * NS_PER_S;
    if (*rest == '.')
        for (uint64_t scale = NS_PER_S / 10; isdigit((unsigned char)*++rest); scale /= 10)
            *since_epoch_ns += (uint64_t)(*rest - '0') * scale;
    return strcmp(rest, "Z") == 0;
}
