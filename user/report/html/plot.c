#include "report/html/plot.h"

#include <math.h>

#include "base/units.h"

#define LEFT 52
#define RIGHT 22
#define TOP 8
#define BOTTOM 22
#define MAX_TICKS 24

typedef VEC(double) tick_vec;

/* From 0 to 1. */
static double axis_share(const struct axis *axis, double value)
{
    if (value <= axis->least)
        return 0;
    if (value >= axis->most)
        return 1;
    if (axis->unit == AXIS_DURATION)
        return log(value / axis->least) / log(axis->most / axis->least);
    return (value - axis->least) / (axis->most - axis->least);
}

struct axis axis_of_durations(uint64_t least_ns, uint64_t most_ns)
{
    double least = pow(10, floor(log10(fmax((double)least_ns, 1))));
    return (struct axis){AXIS_DURATION, least,
                         pow(10, ceil(log10(fmax((double)most_ns, 10 * least))))};
}

double plot_x(const struct plot *plot, double value)
{
    return LEFT + axis_share(&plot->x, value) * (plot->width - LEFT - RIGHT);
}

double plot_y(const struct plot *plot, double value)
{
    return TOP + (1 - axis_share(&plot->y, value)) * (plot->height - TOP - BOTTOM);
}

/* The least of 1, 2, 5, 10, 20 and so on that is as large. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(fmax(least, 1))));
    double factor = least / power;
    if (factor <= 2)
        return factor <= 1 ? power : 2 * power;
    return factor <= 5 ? 5 * power : 10 * power;
}

static tick_vec ticks_of(struct arena *arena, const struct axis *axis, int wanted)
{
    tick_vec ticks = {0};
    double least_step = (axis->most - axis->least) / wanted;
    double step =
        axis->unit == AXIS_BYTES ? exp2(ceil(log2(fmax(least_step, 1)))) : round_step(least_step);
    for (int i = 0; i < MAX_TICKS; i++) {
        double tick = axis->unit == AXIS_DURATION ? pow(10, ceil(log10(axis->least)) + i)
                                                  : (ceil(axis->least / step) + i) * step;
        if (tick <= axis->most)
            vec_push(arena, &ticks, tick);
    }
    return ticks;
}

static const char *tick_label(struct arena *arena, const struct axis *axis, double tick)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (axis->unit == AXIS_PERCENT)
        return arena_printf(arena, "%g%%", tick);
    if (axis->unit == AXIS_BYTES && tick >= 0x1p30)
        return arena_printf(arena, "%.4g GiB", tick / 0x1p30);
    if (axis->unit == AXIS_BYTES)
        return arena_printf(arena, "%.4g MiB", tick / 0x1p20);
    if (axis->unit == AXIS_COUNT || tick < 1)
        return tick < 1e6 ? arena_strdup(arena, human_count((uint64_t)tick).text)
                          : arena_printf(arena, "%gM", tick / 1e6);
    size_t unit = 0;
    for (; tick >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        tick /= 1000;
    return arena_printf(arena, "%g %s", tick, units[unit]);
}

void plot_begin(struct html *html, const struct plot *plot, const char *description)
{
    html_put(html, "<svg class=chart viewBox='0 0 %d %d' role=img aria-label='%s'>\n", plot->width,
             plot->height, description);
    tick_vec across = ticks_of(html->arena, &plot->x, 10), up = ticks_of(html->arena, &plot->y, 5);
    vec_each(tick, &across) {
        double x = plot_x(plot, *tick);
        html_put(html,
                 "<path class=grid d='M%.1f %dV%d'/>"
                 "<text x=%.1f y=%d text-anchor=middle>%s</text>\n",
                 x, TOP, plot->height - BOTTOM + 4, x, plot->height - 5,
                 tick_label(html->arena, &plot->x, *tick));
    }
    vec_each(tick, &up) {
        double y = plot_y(plot, *tick);
        html_put(html,
                 "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>%s</text>\n",
                 LEFT - 4, y, plot->width - RIGHT, LEFT - 7, y + 4,
                 tick_label(html->arena, &plot->y, *tick));
    }
}
