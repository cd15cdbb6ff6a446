#include "report/common/narrow.h"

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

static struct human plain(struct figure figure, enum unit unit)
{
    if (unit == UNIT_TIME)
        return narrow_duration(figure_number(figure));
    return unit == UNIT_COUNT ? narrow_count(figure_number(figure)) : figure_digits(figure, unit);
}

static struct human marked(const char *mark, struct figure figure, enum unit unit)
{
    struct human result;
    snprintf(result.text, sizeof(result.text), "%s%.32s", mark, plain(figure, unit).text);
    return result;
}

struct human narrow_figure(struct figure figure, enum unit unit)
{
    static const char *const marks[CERTAINTIES] = {"", "~", ">="};
    if (figure.certainty == NOT_MEASURED)
        return (struct human){"-"};
    if (figure_is_too_short(figure))
        return (struct human){"~"};
    return marked(marks[figure.certainty], figure, unit);
}

struct human narrow_error(struct figure figure, enum unit unit)
{
    return figure.certainty == ESTIMATED && figure.why != why_too_short
               ? marked("", figure_exact(figure.error), unit)
               : (struct human){""};
}

struct human narrow_unmarked(struct figure figure, enum unit unit)
{
    return figure.certainty == AT_LEAST ? plain(figure, unit) : narrow_figure(figure, unit);
}

struct human narrow_average(struct figure figure)
{
    double mean = figure.value;
    if (mean <= 0 || mean >= 100)
        return narrow_unmarked(figure, UNIT_COUNT);
    struct human result = {"<0.01"};
    if (mean >= 0.01)
        snprintf(result.text, sizeof(result.text), "%s%.*f",
                 figure.certainty == ESTIMATED ? "~" : "", mean < 10 ? 2 : 1, mean);
    return result;
}
