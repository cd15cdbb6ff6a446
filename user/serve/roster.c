#include "serve/roster.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/process_figures.h"
#include "model/services.h"

#define MAX_ENTRIES 4096
/* A share of less time than this says more about a program's start than about its collector. */
#define LEAST_TRACED_NS 1e9

/* The sum of the exited processes of one series. */
struct roster_entry {
    struct arena arena;
    struct process_stats sum;
    uint64_t last_running;
    uint64_t longest_ns, longest_until; /* their longest recent pause, and when it expires */
};

/* The labels that the process is shown under. The strings stay the process's. */
static struct process_labels identity(const struct roster *roster,
                                      const struct process_labels *process)
{
    return (struct process_labels){
        .pid = roster->grouping & GROUP_BY_PID ? process->pid : 0,
        .runtime = roster->grouping & GROUP_BY_RUNTIME ? process->runtime : NULL,
        .name = roster->grouping & GROUP_BY_PROCESS ? process->name : NULL,
        .container = roster->grouping & GROUP_BY_CONTAINER ? process->container : NULL,
        .container_id = roster->grouping & GROUP_BY_CONTAINER ? process->container_id : NULL,
        .service = roster->grouping & GROUP_BY_SERVICE ? process->service : NULL,
        .started_unix_ns = process->started_unix_ns,
    };
}

static bool same_series(const struct process_labels *a, const struct process_labels *b)
{
    return a->pid == b->pid && text_equal(a->runtime, b->runtime) && text_equal(a->name, b->name) &&
           text_equal(a->container, b->container) && text_equal(a->service, b->service);
}

static void drop_entry(struct roster *roster, size_t index)
{
    arena_release(&roster->entries.at[index]->arena);
    for (size_t i = index; ++i < roster->entries.len;)
        roster->entries.at[i - 1] = roster->entries.at[i];
    roster->entries.len--;
}

void roster_release(struct roster *roster)
{
    while (roster->entries.len)
        drop_entry(roster, roster->entries.len - 1);
    recent_release(&roster->recent);
    arena_release(&roster->arena);
}

/* Only the figures of pauses go into the history, to save memory. */
static struct last_minute last_minute_of(struct roster *roster, const struct process_stats *process,
                                         uint64_t now)
{
    struct arena scratch = {0};
    struct process_stats totals = {.labels = process->labels,
                                   .duration_ns = process->duration_ns,
                                   .has_pauses = process->has_pauses,
                                   .pauses = process->pauses,
                                   .distorted = process->distorted,
                                   .has_open_pauses = process->has_open_pauses,
                                   .open_pauses = process->open_pauses,
                                   .earlier_pauses = process->earlier_pauses};
    if (process_ranking_role(process) != GCT_ROLE_PAUSE)
        totals = *process;
    struct process_stats minute = recent_interval(&roster->recent, &scratch, &totals, now);
    double paused_ns = process_role(&minute, process_ranking_role(&minute)).ns.value +
                       (double)minute.distorted.pauses.total_ns;
    arena_release(&scratch);
    return (struct last_minute){
        true, minute.pauses.max_ns,
        fmin(1, paused_ns / fmax((double)minute.duration_ns, LEAST_TRACED_NS)),
        process->labels.pid};
}

static void keep_worst(struct last_minute *into, struct last_minute from)
{
    into->is_known |= from.is_known;
    into->longest_pause_ns = MAX(into->longest_pause_ns, from.longest_pause_ns);
    if (from.worst_share > into->worst_share) {
        into->worst_share = from.worst_share;
        into->worst_pid = from.worst_pid;
    }
}

/* A process that takes a dead one's pid starts from zero, which Prometheus reads as a reset. */
static struct roster_entry *find_entry(struct roster *roster, const struct process_labels *labels)
{
    for (size_t i = 0; i < roster->entries.len; i++) {
        struct roster_entry *entry = roster->entries.at[i];
        if (!same_series(&entry->sum.labels, labels))
            continue;
        if (!labels->pid || entry->sum.labels.started_unix_ns == labels->started_unix_ns)
            return entry;
        drop_entry(roster, i);
        break;
    }
    return NULL;
}

void roster_retire(struct roster *roster, const struct process_stats *process, uint64_t now)
{
    struct process_labels labels = identity(roster, &process->labels);
    struct roster_entry *entry = find_entry(roster, &labels);
    if (!entry) {
        if (roster->entries.len == MAX_ENTRIES)
            drop_entry(roster, 0);
        entry = arena_new_owner(struct roster_entry);
        entry->sum = process_since(&entry->arena, &(struct process_stats){.labels = labels}, NULL);
        vec_push(&roster->arena, &roster->entries, entry);
    }
    /* A process that has gone is not paused, and must not keep an alert firing. */
    struct process_stats gone = *process;
    gone.open_pauses.len = 0;
    process_merge(&entry->arena, &entry->sum, &gone);
    entry->last_running = now;
    uint64_t longest_ns = last_minute_of(roster, process, now).longest_pause_ns;
    recent_forget(&roster->recent, &process->labels);
    if (longest_ns >= entry->longest_ns || now >= entry->longest_until) {
        entry->longest_ns = longest_ns;
        entry->longest_until = now + ROSTER_RECENT_NS;
    }
}

void roster_expire(struct roster *roster, const labels_vec *running, uint64_t now)
{
    vec_each(process, running) {
        struct process_labels labels = identity(roster, process);
        struct roster_entry *entry = find_entry(roster, &labels);
        if (entry)
            entry->last_running = now;
    }
    for (size_t i = roster->entries.len; i-- > 0;)
        if (now - roster->entries.at[i]->last_running > roster->retention_ns)
            drop_entry(roster, i);
}

static void show(const struct roster *roster, struct snapshot *snapshot,
                 const struct process_stats *process)
{
    struct process_labels labels = identity(roster, &process->labels);
    struct process_stats *row = NULL;
    for (size_t i = 0; !labels.pid && i < snapshot->processes.len; i++)
        if (same_series(&snapshot->processes.at[i].labels, &labels))
            row = &snapshot->processes.at[i];
    if (!row)
        row = vec_push(
            &snapshot->arena, &snapshot->processes,
            process_since(&snapshot->arena, &(struct process_stats){.labels = labels}, NULL));
    row->labels.started_unix_ns = MIN(row->labels.started_unix_ns, labels.started_unix_ns);
    process_merge(&snapshot->arena, row, process);
    keep_worst(&row->recent, process->recent);
}

void roster_present(struct roster *roster, struct snapshot *snapshot, uint64_t now)
{
    labels_vec labels = {0};
    vec_each(process, &snapshot->processes) {
        vec_push(&snapshot->arena, &labels, process->labels);
        process->recent = last_minute_of(roster, process, now);
    }
    roster_expire(roster, &labels, now);
    vec_each(entry, &roster->entries)
        (*entry)->sum.recent = (struct last_minute){
            .is_known = true,
            .longest_pause_ns = now < (*entry)->longest_until ? (*entry)->longest_ns : 0};
    const struct snapshot running = *snapshot;
    bool grouped = !(roster->grouping & GROUP_BY_PID);
    if (grouped)
        snapshot->processes = (process_vec){0};
    /* Newest first, so --max-series drops the oldest. In a group, running members' gauges win. */
    for (size_t i = roster->entries.len; i-- > 0;)
        show(roster, snapshot, &roster->entries.at[i]->sum);
    for (size_t i = 0; grouped && i < running.processes.len; i++)
        show(roster, snapshot, &running.processes.at[i]);
}
