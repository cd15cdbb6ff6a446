#include "model/figure.h"

#include <math.h>

const char *const certainty_names[CERTAINTIES] = {[EXACT] = "exact",
                                                  [ESTIMATED] = "estimated",
                                                  [AT_LEAST] = "at_least",
                                                  [NOT_MEASURED] = "not_measured"};

const char why_too_short[] = "too short to tell from the probes' own cost";

struct figure figure_exact(double value)
{
    return (struct figure){.value = value};
}

struct figure figure_estimated(double value, double error, const char *why)
{
    return (struct figure){value, error, ESTIMATED, why};
}

struct figure figure_not_measured(const char *why)
{
    return (struct figure){.certainty = NOT_MEASURED, .why = why};
}

struct figure figure_at_least(struct figure figure, const char *why)
{
    if (!why || !figure_is_whole(figure))
        return figure;
    double least = figure.value - figure.error;
    return least > 0 ? (struct figure){least, 0, AT_LEAST, why} : figure_not_measured(why);
}

/* Gives `value` the errors and doubts of both operands. It must grow with each, as a sum does. */
static struct figure combined(double value, struct figure a, struct figure b)
{
    struct figure result = figure_exact(value);
    const struct figure operands[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        if (operands[i].certainty == ESTIMATED &&
            (operands[i].why != why_too_short || a.error + b.error > value))
            result = figure_estimated(value, a.error + b.error, operands[i].why);
    return figure_at_least(result, figure_doubt(a) ?: figure_doubt(b));
}

struct figure figure_sum(struct figure a, struct figure b)
{
    return combined(a.value + b.value, a, b);
}

struct figure figure_max(struct figure a, struct figure b)
{
    return combined(fmax(a.value, b.value), a, b);
}

struct figure figure_ratio(struct figure figure, struct figure divisor)
{
    if (!figure_is_whole(divisor) || divisor.value <= divisor.error)
        return figure_not_measured(divisor.why ?: "there is nothing to divide it by");
    double value = figure.value / divisor.value,
           most = (figure.value + figure.error) / (divisor.value - divisor.error);
    if (figure.certainty != ESTIMATED && divisor.certainty != ESTIMATED)
        return figure_at_least(figure_exact(value), figure.why);
    return figure_at_least(figure_estimated(value, most - value, figure.why ?: divisor.why),
                           figure_doubt(figure));
}

struct figure figure_share(struct figure part, struct figure whole)
{
    struct figure share = figure_ratio(part, whole);
    share.value = fmin(share.value, 1);
    return share;
}

uint64_t figure_number(struct figure figure)
{
    return figure.value < 0x1p64 ? (uint64_t)round(fmax(0, figure.value)) : UINT64_MAX;
}

struct human figure_digits(struct figure figure, enum unit unit)
{
    switch (unit) {
    case UNIT_TIME:
        return human_duration(figure_number(figure));
    case UNIT_BYTES:
        return human_bytes(figure_number(figure));
    case UNIT_SHARE:
        return human_share(fmin(figure.value, 1));
    default:
        return human_count(figure_number(figure));
    }
}

const char *figure_words(struct arena *arena, struct figure figure, enum unit unit)
{
    static const char *const marks[CERTAINTIES] = {"", "about ", "at least "};
    if (figure.certainty == NOT_MEASURED)
        return "not measured";
    if (figure_is_too_short(figure))
        return arena_printf(arena, "under %s",
                            figure_digits(figure_exact(figure.value + figure.error), unit).text);
    return arena_printf(arena, "%s%s", marks[figure.certainty], figure_digits(figure, unit).text);
}
