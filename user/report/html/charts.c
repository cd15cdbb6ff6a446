/* The charts of pauses: over time, by length, and as minimum mutator utilisation. */
#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "model/doubts.h"
#include "report/html/plot.h"
#include "report/html/sections.h"

#define WIDE 1000
#define HALF 488
#define HEIGHT 200
/* Dots of one color that fall in one square of this size are drawn once, to keep the page small. */
#define CELL 3
#define LARGE_DOTS 30
#define BAR_SLOTS (GCT_OCTAVE_SLOTS / 2)
#define CURVE_STEPS 96

static const char *series_of(const struct pause_event *pause)
{
    if (pause->distorted)
        return "distorted by probes";
    return pause->kind ? pause->kind : "pause";
}

static struct axis lengths_of(const struct events *events)
{
    uint64_t least_ns = UINT64_MAX, most_ns = 0;
    vec_each(pause, &events->pauses) {
        least_ns = MIN(least_ns, pause->duration_ns);
        most_ns = MAX(most_ns, pause->duration_ns);
    }
    vec_each(pause, &events->worst) {
        least_ns = MIN(least_ns, pause->duration_ns);
        most_ns = MAX(most_ns, pause->duration_ns);
    }
    return axis_of_durations(least_ns, most_ns);
}

static void draw_dots(struct html *html, const struct plot *plot, const struct events *events,
                      string_vec *series, const char *color)
{
    size_t columns = WIDE / CELL + 1;
    bool *taken = arena_array(html->arena, bool, (HEIGHT / CELL + 1) * columns);
    html_put(html, "<path class='dots %s' d='", color);
    vec_each(pause, &events->pauses) {
        if (!text_equal(html_color(html, series, series_of(pause)), color))
            continue;
        int x = (int)lround(plot_x(plot, (double)pause->start_ns));
        int y = (int)lround(plot_y(plot, (double)pause->duration_ns));
        bool *cell = &taken[(size_t)(y / CELL) * columns + (size_t)(x / CELL)];
        if (!*cell)
            html_put(html, "M%d %dh0", x, y);
        *cell = true;
    }
    html_put(html, "'/>\n");
    arena_drop(html->arena, taken);
}

static void draw_worst(struct html *html, const struct plot *plot, const struct events *events,
                       string_vec *series)
{
    for (size_t i = 0; i < events->worst.len; i++) {
        const struct pause_event *pause = &events->worst.at[i];
        html_put(html,
                 "<circle class=%s cx=%.1f cy=%.1f r=%d><title>%s: %s at %s</title></circle>\n",
                 html_color(html, series, series_of(pause)), plot_x(plot, (double)pause->start_ns),
                 plot_y(plot, (double)pause->duration_ns), i < LARGE_DOTS ? 3 : 2, series_of(pause),
                 human_duration(pause->duration_ns).text, human_duration(pause->start_ns).text);
    }
}

static void draw_timeline(struct html *html, const struct events *events, struct stretch covered,
                          struct stretch traced)
{
    struct plot plot = {WIDE,
                        HEIGHT,
                        {AXIS_TIME, (double)traced.from_ns, (double)traced.until_ns},
                        lengths_of(events)};
    string_vec series = {0};
    vec_each(pause, &events->pauses)
        html_color(html, &series, series_of(pause));
    plot_begin(html, &plot, "The length of each pause, by its start");
    if (covered.until_ns < traced.until_ns)
        html_put(html,
                 "<path class='rest shade' d='M%.1f %.1fH%.1fV%.1fH%.1fz'>"
                 "<title>Only the worst pauses were kept</title></path>\n",
                 plot_x(&plot, (double)covered.until_ns), plot_y(&plot, plot.y.most),
                 plot_x(&plot, plot.x.most), plot_y(&plot, 0),
                 plot_x(&plot, (double)covered.until_ns));
    for (size_t i = 0; i < series.len; i++)
        draw_dots(html, &plot, events, &series, html_color(html, &series, series.at[i]));
    draw_worst(html, &plot, events, &series);
    html_put(html, "</svg>\n");
    html_legend(html, &series);
}

void html_timeline(struct html *html, const struct process_stats *process, struct stretch covered,
                   struct stretch traced)
{
    const struct events *events = &process->events;
    html_put(html, "<h2>%s over time</h2>\n", process->has_pauses ? "Pauses" : "Outermost phases");
    if (!events->recorded) {
        html_warning(html, "This recording has no events, so there is no timeline, utilisation "
                           "curve or list of the worst pauses. Trace with -o FILE.html for them.");
        return;
    }
    if (events->pauses.len || events->worst.len)
        draw_timeline(html, events, covered, traced);
    else
        html_note(html, "None were recorded.");
    if (covered.until_ns < traced.until_ns)
        html_warning(html,
                     "Events cover only the first %s of %s. From the shaded rest, only the worst "
                     "pauses were kept. The figures and histograms cover the whole trace.",
                     human_duration(covered.until_ns - covered.from_ns).text,
                     human_duration(traced.until_ns - traced.from_ns).text);
    if (events->min_pause_ns)
        html_warning(html, "Events leave out collections shorter than %s (--min-pause).",
                     human_duration(events->min_pause_ns).text);
    if (process->lost[GCT_EVENTS_DROPPED])
        html_warning(html, "Some events were dropped, so pauses may be missing here.");
}

struct bar {
    uint64_t from_ns, until_ns, count;
};

void html_histogram(struct html *html, const struct histogram *pauses)
{
    VEC(struct bar) bars = {0};
    struct bar *last = NULL;
    uint64_t tallest = 0;
    vec_each(bucket, &pauses->buckets) {
        uint32_t top = (bucket->slot + BAR_SLOTS - 1) / BAR_SLOTS * BAR_SLOTS;
        uint64_t until_ns = gct_slot_bound(MIN(top, GCT_SLOTS - 1));
        if (!last || last->until_ns != until_ns)
            last = vec_push(html->arena, &bars,
                            {top ? gct_slot_bound(top - BAR_SLOTS) : 0, until_ns, 0});
        last->count += bucket->count;
        tallest = MAX(tallest, last->count);
    }
    if (!last)
        return;
    struct plot plot = {HALF,
                        HEIGHT,
                        axis_of_durations(bars.at[0].from_ns, last->until_ns),
                        {AXIS_COUNT, 0, (double)tallest * 1.05}};
    html_put(html, "<div><h2>Pause lengths</h2>\n");
    plot_begin(html, &plot, "The number of pauses of each length");
    vec_each(bar, &bars) {
        double x = plot_x(&plot, (double)bar->from_ns), base = plot_y(&plot, 0);
        /* The least height keeps a lone outlier in sight. */
        double height = fmax(base - plot_y(&plot, (double)bar->count), 2);
        html_put(html,
                 "<rect class=c0 x=%.1f y=%.1f width=%.1f height=%.1f>"
                 "<title>%s to %s: %s</title></rect>\n",
                 x, base - height, fmax(plot_x(&plot, (double)bar->until_ns) - x - 1, 1), height,
                 human_duration(bar->from_ns).text, human_duration(bar->until_ns).text,
                 human_count(bar->count).text);
    }
    html_put(html, "</svg>\n");
    html_note(html, "The number of pauses of each length, over the whole trace.");
    html_put(html, "</div>\n");
}

static void draw_curve(struct html *html, const struct utilisation *utilisation)
{
    uint64_t whole_ns = utilisation->covered.until_ns - utilisation->covered.from_ns;
    uint64_t longest_ns = 0;
    vec_each(pause, &utilisation->paused)
        longest_ns = MAX(longest_ns, pause->until_ns - pause->from_ns);
    struct plot plot = {
        HALF, HEIGHT, axis_of_durations(longest_ns / 2, whole_ns), {AXIS_PERCENT, 0, 100}};
    plot.x.most = (double)whole_ns;
    plot_begin(html, &plot, "Minimum mutator utilisation, by the length of the window");

    /* The curve is 0 up to the longest pause, so the steps are spent beyond it. */
    uint64_t windows[CURVE_STEPS + 1];
    double shares[CURVE_STEPS + 1];
    html_put(html, "<path class='curve c0' d='M%.1f %.1f", plot_x(&plot, 0), plot_y(&plot, 0));
    for (int i = 0; i <= CURVE_STEPS; i++) {
        double window = (double)longest_ns *
                        pow((double)whole_ns / (double)longest_ns, (double)i / CURVE_STEPS);
        windows[i] = window < (double)whole_ns ? (uint64_t)window : whole_ns;
        shares[i] = 100 * utilisation_minimum(utilisation, windows[i]);
        html_put(html, "L%.1f %.1f", plot_x(&plot, (double)windows[i]), plot_y(&plot, shares[i]));
    }
    html_put(html, "'/>\n");
    for (int i = 0; i <= CURVE_STEPS; i += 3)
        html_put(html,
                 "<circle class='spot c0' cx=%.1f cy=%.1f r=6>"
                 "<title>At least %.1f%% of any %s</title></circle>\n",
                 plot_x(&plot, (double)windows[i]), plot_y(&plot, shares[i]), shares[i],
                 human_duration(windows[i]).text);
    html_put(html, "</svg>\n");
}

void html_utilisation(struct html *html, const struct process_stats *process,
                      const struct utilisation *utilisation)
{
    if (!utilisation->paused.len)
        return;
    html_put(html, "<div><h2>Minimum mutator utilisation</h2>\n");
    draw_curve(html, utilisation);
    html_note(html, "The share that pauses left free in the worst window of each length.");
    uint64_t whole_ns = utilisation->covered.until_ns - utilisation->covered.from_ns;
    if (whole_ns < process->duration_ns)
        html_warning(html, "Of the first %s only.", human_duration(whole_ns).text);
    if (process->events.min_pause_ns || process->lost[GCT_EVENTS_DROPPED] ||
        doubt_of_role(process, GCT_ROLE_PAUSE) || process_is_stuck(process))
        html_warning(html, "An upper bound: some pauses are left out.");
    html_put(html, "</div>\n");
}
