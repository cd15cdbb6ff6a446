#include "serve/roster.h"

#include "base/text.h"
#include "model/merge.h"
#include "model/phase_figures.h"
#include "serve/recent.h"

#define MAX_ENTRIES 4096

/* The sum of the exited processes of one series. */
struct roster_entry {
    struct arena arena;
    struct process_stats sum;
    uint64_t last_running;
    uint64_t longest_ns, longest_until; /* a pause of theirs that counts as recent until then */
};

struct roster_log {
    int pid;
    uint64_t started_unix_ns;
    struct recent_log log;
};

/* The labels that the process is shown under. The strings stay the process's. */
static struct process_stats identity(const struct roster *roster,
                                     const struct process_stats *process)
{
    return (struct process_stats){
        .pid = roster->grouping & GROUP_BY_PID ? process->pid : 0,
        .runtime = roster->grouping & GROUP_BY_RUNTIME ? process->runtime : NULL,
        .name = roster->grouping & GROUP_BY_PROCESS ? process->name : NULL,
        .container = roster->grouping & GROUP_BY_CONTAINER ? process->container : NULL,
        .container_id = roster->grouping & GROUP_BY_CONTAINER ? process->container_id : NULL,
        .service = roster->grouping & GROUP_BY_SERVICE ? process->service : NULL,
        .started_unix_ns = process->started_unix_ns,
    };
}

static bool same_series(const struct process_stats *a, const struct process_stats *b)
{
    return a->pid == b->pid && text_equal(a->runtime, b->runtime) && text_equal(a->name, b->name) &&
           text_equal(a->container, b->container) && text_equal(a->service, b->service);
}

static struct process_stats copy_identity(struct arena *arena, struct process_stats labels)
{
    labels.runtime = arena_strdup(arena, labels.runtime);
    labels.name = arena_strdup(arena, labels.name);
    labels.container = arena_strdup(arena, labels.container);
    labels.container_id = arena_strdup(arena, labels.container_id);
    labels.service = arena_strdup(arena, labels.service);
    return labels;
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
    vec_each(known, &roster->logs)
        arena_release(&(*known)->log.arena);
    arena_release(&roster->arena);
}

/* Adds the process's present totals to its log. The log of one that has gone is then dropped. */
static struct recent note_recent(struct roster *roster, const struct process_stats *process,
                                 uint64_t now, bool has_gone)
{
    struct roster_log **place = NULL;
    vec_each(known, &roster->logs)
        if ((*known)->pid == process->pid && (*known)->started_unix_ns == process->started_unix_ns)
            place = known;
    place = place
                ?: vec_push(&roster->arena, &roster->logs,
                            arena_new(&roster->arena, struct roster_log));
    struct roster_log *own = *place;
    own->pid = process->pid;
    own->started_unix_ns = process->started_unix_ns;
    recent_log_add(&own->log, process, now);
    struct recent recent = recent_log_read(&own->log, now);
    recent.worst_pid = process->pid;
    if (has_gone) {
        *place = roster->logs.at[--roster->logs.len];
        arena_release(&own->log.arena);
        arena_drop(&roster->arena, own);
    }
    return recent;
}

/* A process that takes a dead one's pid starts from zero, which Prometheus reads as a reset. */
static struct roster_entry *find_entry(struct roster *roster, const struct process_stats *labels)
{
    for (size_t i = 0; i < roster->entries.len; i++) {
        struct roster_entry *entry = roster->entries.at[i];
        if (!same_series(&entry->sum, labels))
            continue;
        if (!labels->pid || entry->sum.started_unix_ns == labels->started_unix_ns)
            return entry;
        drop_entry(roster, i);
        break;
    }
    return NULL;
}

void roster_retire(struct roster *roster, const struct process_stats *process, uint64_t now)
{
    struct process_stats labels = identity(roster, process);
    struct roster_entry *entry = find_entry(roster, &labels);
    if (!entry) {
        if (roster->entries.len == MAX_ENTRIES)
            drop_entry(roster, 0);
        entry = arena_new_owner(struct roster_entry);
        entry->sum = copy_identity(&entry->arena, labels);
        vec_push(&roster->arena, &roster->entries, entry);
    }
    /* A process that has gone is not paused, and must not keep an alert firing. */
    struct process_stats gone = *process;
    gone.open_pauses.len = 0;
    process_merge(&entry->arena, &entry->sum, &gone);
    entry->last_running = now;
    uint64_t longest_ns = note_recent(roster, process, now, true).longest_pause_ns;
    if (longest_ns >= entry->longest_ns || now >= entry->longest_until) {
        entry->longest_ns = longest_ns;
        entry->longest_until = now + RECENT_WINDOW_NS;
    }
}

void roster_expire(struct roster *roster, const struct snapshot *running, uint64_t now)
{
    vec_each(process, &running->processes) {
        struct process_stats labels = identity(roster, process);
        struct roster_entry *entry = find_entry(roster, &labels);
        if (entry)
            entry->last_running = now;
    }
    for (size_t i = roster->entries.len; i-- > 0;)
        if (now - roster->entries.at[i]->last_running > roster->retention_ns)
            drop_entry(roster, i);
}

static size_t series_of(const struct process_stats *process)
{
    const size_t fixed = 12 + GCT_LOSSES, for_each_site = 3, for_pauses = 4, for_waiting = 7,
                 for_heap = 4;
    size_t unarmed = 0;
    vec_each(phase, &process->phases)
        unarmed += phase_self(process, phase).unarmed_ns.value > 0;
    return fixed + unarmed + process->has_pauses * for_pauses +
           process->has_pause_time * for_waiting + process->has_heap * for_heap +
           process->pause_kinds.len + process->collections.len +
           for_each_site * (process->phases.len + process->counters.len) + process->gauges.len +
           process->gaps.len;
}

static void show(const struct roster *roster, struct snapshot *snapshot,
                 const struct process_stats *process)
{
    struct process_stats labels = identity(roster, process), *row = NULL;
    for (size_t i = 0; !labels.pid && i < snapshot->processes.len; i++)
        if (same_series(&snapshot->processes.at[i], &labels))
            row = &snapshot->processes.at[i];
    row = row
              ?: vec_push(&snapshot->arena, &snapshot->processes,
                          copy_identity(&snapshot->arena, labels));
    if (labels.started_unix_ns < row->started_unix_ns)
        row->started_unix_ns = labels.started_unix_ns;
    process_merge(&snapshot->arena, row, process);
    recent_merge(&row->recent, process->recent);
}

void roster_present(struct roster *roster, struct snapshot *snapshot, uint64_t now)
{
    roster_expire(roster, snapshot, now);
    vec_each(process, &snapshot->processes)
        process->recent = note_recent(roster, process, now, false);
    vec_each(entry, &roster->entries)
        (*entry)->sum.recent = (struct recent){
            .is_known = true,
            .longest_pause_ns = now < (*entry)->longest_until ? (*entry)->longest_ns : 0};
    const struct snapshot running = *snapshot;
    bool grouped = !(roster->grouping & GROUP_BY_PID);
    if (grouped)
        snapshot->processes = (process_vec){0};
    /*
     * The newest first, so that a cap drops the oldest. In a group, the running ones' gauges win.
     */
    for (size_t i = roster->entries.len; i-- > 0;)
        show(roster, snapshot, &roster->entries.at[i]->sum);
    for (size_t i = 0; grouped && i < running.processes.len; i++)
        show(roster, snapshot, &running.processes.at[i]);

    size_t series = 0, kept = 0;
    while (kept < snapshot->processes.len &&
           (series += series_of(&snapshot->processes.at[kept])) <= roster->max_series)
        kept++;
    snapshot->agent.hidden_by_series_cap = snapshot->processes.len - kept;
    snapshot->processes.len = kept;
}
