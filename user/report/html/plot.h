/* The axes of an SVG chart. */
#pragma once

#include "report/html/markup.h"

enum axis_unit {
    AXIS_TIME,     /* nanoseconds, linear */
    AXIS_DURATION, /* nanoseconds, logarithmic */
    AXIS_COUNT,
    AXIS_PERCENT,
    AXIS_BYTES,
};

struct axis {
    enum axis_unit unit;
    double least, most;
};

struct plot {
    int width, height;
    struct axis x, y;
};

/* Opens the <svg> and draws the grid. The caller closes it. */
void plot_begin(struct html *html, const struct plot *plot, const char *description);
/* Values beyond an axis land on its end. */
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);

/* The whole powers of ten around these durations. */
struct axis axis_of_durations(uint64_t least_ns, uint64_t most_ns);
