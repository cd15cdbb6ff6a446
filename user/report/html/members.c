/* The processes of a service, side by side. */
#include <math.h>
#include <sys/param.h>

#include "model/services.h"
#include "report/common/process_words.h"
#include "report/common/words.h"
#include "report/html/sections.h"

#define BAR_WIDTH 90
#define LANE_WIDTH 300
#define LANE_HEIGHT 14
#define MAX_ROWS 64

/* Added to a time of the process, it gives a time of the report. A negative offset wraps around. */
static uint64_t offset_of(const struct snapshot *snapshot, const struct process_stats *process)
{
    return process->labels.started_unix_ns
               ? process->labels.started_unix_ns - snapshot->started_unix_ns
               : 0;
}

static uint64_t shifted(uint64_t ns, uint64_t offset)
{
    return (int64_t)(ns + offset) < 0 ? 0 : ns + offset;
}

static int longest_first(const void *a, const void *b)
{
    return ORDER(((const struct pause_event *)b)->duration_ns,
                 ((const struct pause_event *)a)->duration_ns);
}

struct events html_shared_events(struct html *html, const struct snapshot *snapshot,
                                 const struct service *service)
{
    struct events all = {.complete_until_ns = UINT64_MAX};
    vec_each(member, &service->members) {
        const struct events *own = &(*member)->events;
        uint64_t offset = offset_of(snapshot, *member);
        all.recorded |= own->recorded;
        all.min_pause_ns = MAX(all.min_pause_ns, own->min_pause_ns);
        if (own->recorded && own->complete_until_ns != UINT64_MAX)
            all.complete_until_ns =
                MIN(all.complete_until_ns, shifted(own->complete_until_ns, offset));
        vec_each(pause, &own->pauses)
            vec_push(html->arena, &all.pauses, *pause)->start_ns = shifted(pause->start_ns, offset);
        vec_each(pause, &own->worst)
            vec_push(html->arena, &all.worst, *pause)->start_ns = shifted(pause->start_ns, offset);
    }
    vec_sort(&all.worst, longest_first);
    all.worst.len = MIN(all.worst.len, MAX_WORST_PAUSES);
    return all;
}

static void add_to_columns(double *columns, double from, double until)
{
    for (int x = (int)from; x < LANE_WIDTH && x < until; x++)
        columns[x] += fmin(until, x + 1) - fmax(from, x);
}

/* Shaded while the process was traced. A column is as tall as the share of it that was paused. */
static void draw_lane(struct html *html, const struct snapshot *snapshot,
                      const struct process_stats *process)
{
    uint64_t offset = offset_of(snapshot, process), whole_ns = snapshot->duration_ns;
    double columns[LANE_WIDTH] = {0};
    const struct events *events = &process->events;
    vec_each(pause, &events->pauses) {
        uint64_t start_ns = shifted(pause->start_ns, offset);
        add_to_columns(columns, html_scaled(start_ns, whole_ns, LANE_WIDTH),
                       html_scaled(start_ns + pause->duration_ns, whole_ns, LANE_WIDTH));
    }
    uint64_t shown_ns = MIN(process->duration_ns, events->complete_until_ns);
    html_put(html,
             "<td><svg width=%d height=%d><rect class='rest shade' x=%.1f width=%.1f height=%d />"
             "<path class=c1 d='",
             LANE_WIDTH, LANE_HEIGHT, html_scaled(shifted(0, offset), whole_ns, LANE_WIDTH),
             html_scaled(events->recorded ? shown_ns : 0, whole_ns, LANE_WIDTH), LANE_HEIGHT);
    for (int x = 0; x < LANE_WIDTH; x++)
        if (columns[x] > 0)
            html_put(html, "M%d %dv-%dh1V%dz", x, LANE_HEIGHT,
                     (int)ceil(fmin(columns[x], 1) * LANE_HEIGHT), LANE_HEIGHT);
    html_put(html, "'/></svg>");
}

void html_members(struct html *html, const struct snapshot *snapshot, const struct service *service)
{
    size_t shown = html->verbose ? service->busy : MIN(service->busy, MAX_ROWS);
    double worst = process_paused_share(service->members.at[0]);
    html_put(html, "<h2>Processes, the worst first</h2>\n");
    HTML_TABLE(html, "<PID", "Paused", "", "<When", "Collections", "Longest", "Waiting", "Heap",
               "<Finding");
    for (size_t i = 0; i < shown; i++) {
        const struct process_stats *process = service->members.at[i];
        struct process_cells cells = process_cells(html->arena, process);
        html_put(html,
                 "<tr><td class=text><a href=#p%d>%d</a><td>%s"
                 "<td><svg width=%d height=12><rect class=c0 width=%.1f height=12 rx=2 /></svg>",
                 (int)(process - snapshot->processes.at), process->labels.pid, cells.paused.text,
                 BAR_WIDTH, worst > 0 ? BAR_WIDTH * process_paused_share(process) / worst : 0);
        draw_lane(html, snapshot, process);
        html_put(html, "<td>%s<td>%s<td>%s<td>%s<td class=text><span class=tag>%s</span>\n",
                 cells.collections.text, cells.longest.text, cells.waiting.text, cells.heap.text,
                 cells.finding ?: "");
    }
    html_table_end(html);
    if (shown < service->busy)
        html_note(html, "%zu more were paused less; -v shows all.", service->busy - shown);
    if (service->busy < service->members.len)
        html_note(html, "Left out of these figures: %s.",
                  words_idle(html->arena, service->members.len - service->busy));
}
