#include "report/common/process_words.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "model/services.h"

double process_collection_rate(const struct process_stats *process)
{
    return process->duration_ns
               ? (double)process_collection_total(process) * NS_PER_S / (double)process->duration_ns
               : 0;
}

static const char *first_finding(const struct process_stats *process)
{
    if (process->assessment.findings.len)
        return finding_names[process->assessment.findings.at[0].id];
    vec_each(pause, &process->open_pauses)
        if (pause->elapsed_ns >= NS_PER_S)
            return "(in a pause)";
    bool is_partial = process->collections_lower_bound || process->pauses_lower_bound;
    vec_each(site, &process->missing)
        is_partial |= site->warning;
    return is_partial ? "(incomplete)" : NULL;
}

struct process_cells process_cells(struct arena *arena, const struct process_stats *process)
{
    static const struct human none = {"-"};
    struct process_cells cells = {text_printable(arena, process->name ?: ""),
                                  none,
                                  none,
                                  none,
                                  none,
                                  none,
                                  none,
                                  first_finding(process)};
    if (process->has_collections) {
        double rate = fmin(process_collection_rate(process), 1e9);
        cells.collections = narrow_count(process_collection_total(process));
        snprintf(cells.rate.text, sizeof(cells.rate.text), "%.*f", rate < 100, rate);
    }
    if (process->has_pauses)
        cells.paused = human_share(process_paused_share(process));
    if (process_longest_pause(process))
        cells.longest = narrow_duration(process_longest_pause(process));
    if (process->pause_time.has_times && process->pauses.count)
        cells.waiting = narrow_duration(process_waiting_ns(process));
    if (process->heap.has_live)
        cells.heap = human_bytes(process->heap.live_bytes);
    return cells;
}
