#include "report/common/narrow.h"

#include <math.h>
#include <stdio.h>

struct human narrow_count(uint64_t count)
{
    struct human result = human_count(count);
    if (count > 999999999)
        snprintf(result.text, sizeof(result.text), "%.4e", (double)count);
    return result;
}

struct human narrow_duration(uint64_t ns)
{
    struct human result = human_duration(ns);
    if (ns >= 864000 * NS_PER_S)
        snprintf(result.text, sizeof(result.text), "%.0f d", (double)ns / NS_PER_S / 86400);
    return result;
}

struct human narrow_share(uint64_t part, uint64_t whole)
{
    if (!whole)
        return (struct human){"-"};
    double share = (double)part / (double)whole;
    return share > 9.99 ? (struct human){">999%"} : human_share(share);
}

struct human narrow_coverage(double coverage)
{
    return human_share(coverage < 1 ? fmin(coverage, 0.999) : 1);
}
