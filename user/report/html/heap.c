/* The chart of the heap over time. */
#include <sys/param.h>

#include "report/html/plot.h"
#include "report/html/sections.h"

#define WIDTH 1000
#define HEIGHT 170

static const struct line {
    const char *name;
    size_t offset;
} lines[] = {
    {"after a collection", offsetof(struct heap_point, floor_bytes)},
    {"before one", offsetof(struct heap_point, peak_bytes)},
    {"capacity", offsetof(struct heap_point, capacity_bytes)},
};

static uint64_t bytes_at(const struct heap_point *point, const struct line *line)
{
    return *(const uint64_t *)((const char *)point + line->offset);
}

static void draw_line(struct html *html, const struct plot *plot, const heap_history *history,
                      const struct line *line, string_vec *series)
{
    bool begun = false;
    vec_each(point, history) {
        if (!bytes_at(point, line))
            continue;
        if (!begun)
            html_put(html, "<path class='curve %s' d='", html_color(html, series, line->name));
        html_put(html, "%s%.1f %.1fh0", begun ? "L" : "M", plot_x(plot, (double)point->at_ns),
                 plot_y(plot, (double)bytes_at(point, line)));
        begun = true;
    }
    if (begun)
        html_put(html, "'><title>%s</title></path>\n", line->name);
}

void html_heap(struct html *html, const struct process_stats *process, struct stretch traced)
{
    const heap_history *history = &process->heap.history;
    uint64_t most = 0;
    vec_each(point, history)
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            most = MAX(most, bytes_at(point, &lines[i]));
    if (!most)
        return;
    struct plot plot = {WIDTH,
                        HEIGHT,
                        {AXIS_TIME, 0, (double)traced.until_ns},
                        {AXIS_BYTES, 0, (double)most * 1.05}};
    string_vec series = {0};
    html_put(html, "<h2>Heap over time</h2>\n");
    plot_begin(html, &plot, "The heap in use before and after collections, and its capacity");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        draw_line(html, &plot, history, &lines[i], &series);
    html_put(html, "</svg>\n");
    html_legend(html, &series);
}
