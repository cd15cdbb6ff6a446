#include "serve/ledger.h"

#include "base/text.h"
#include "model/merge.h"

#define MAX_ACCOUNTS 4096

/* The sum of the exited processes of one series. */
struct account {
    struct arena arena;
    struct process_stats sum;
    uint64_t last_running;
};

/* The labels that the process is shown under. The strings stay the process's. */
static struct process_stats identity(const struct ledger *ledger,
                                     const struct process_stats *process)
{
    return (struct process_stats){
        .pid = ledger->grouping & GROUP_BY_PID ? process->pid : 0,
        .runtime = ledger->grouping & GROUP_BY_RUNTIME ? process->runtime : NULL,
        .name = ledger->grouping & GROUP_BY_PROCESS ? process->name : NULL,
        .container = ledger->grouping & GROUP_BY_CONTAINER ? process->container : NULL,
        .started_unix_ns = process->started_unix_ns,
    };
}

static bool same_series(const struct process_stats *a, const struct process_stats *b)
{
    return a->pid == b->pid && text_equal(a->runtime, b->runtime) && text_equal(a->name, b->name) &&
           text_equal(a->container, b->container);
}

static struct process_stats copy_identity(struct arena *arena, struct process_stats labels)
{
    labels.runtime = arena_strdup(arena, labels.runtime);
    labels.name = arena_strdup(arena, labels.name);
    labels.container = arena_strdup(arena, labels.container);
    return labels;
}

static void close_account(struct ledger *ledger, size_t index)
{
    arena_release(&ledger->accounts.at[index]->arena);
    for (size_t i = index; ++i < ledger->accounts.len;)
        ledger->accounts.at[i - 1] = ledger->accounts.at[i];
    ledger->accounts.len--;
}

void ledger_release(struct ledger *ledger)
{
    while (ledger->accounts.len)
        close_account(ledger, ledger->accounts.len - 1);
    arena_release(&ledger->arena);
}

/* A process that takes a dead one's pid starts from zero, which Prometheus reads as a reset. */
static struct account *find_account(struct ledger *ledger, const struct process_stats *labels)
{
    for (size_t i = 0; i < ledger->accounts.len; i++) {
        struct account *account = ledger->accounts.at[i];
        if (!same_series(&account->sum, labels))
            continue;
        if (!labels->pid || account->sum.started_unix_ns == labels->started_unix_ns)
            return account;
        close_account(ledger, i);
        break;
    }
    return NULL;
}

void ledger_retire(struct ledger *ledger, const struct process_stats *process, uint64_t now)
{
    struct process_stats labels = identity(ledger, process);
    struct account *account = find_account(ledger, &labels);
    if (!account) {
        if (ledger->accounts.len == MAX_ACCOUNTS)
            close_account(ledger, 0);
        account = arena_new_owner(struct account);
        account->sum = copy_identity(&account->arena, labels);
        vec_push(&ledger->arena, &ledger->accounts, account);
    }
    process_merge(&account->arena, &account->sum, process);
    account->last_running = now;
}

void ledger_expire(struct ledger *ledger, const struct snapshot *running, uint64_t now)
{
    vec_each(process, &running->processes) {
        struct process_stats labels = identity(ledger, process);
        struct account *account = find_account(ledger, &labels);
        if (account)
            account->last_running = now;
    }
    for (size_t i = ledger->accounts.len; i-- > 0;)
        if (now - ledger->accounts.at[i]->last_running > ledger->retention_ns)
            close_account(ledger, i);
}

static size_t series_of(const struct process_stats *process)
{
    const size_t fixed = 6 + GCT_LOSSES, for_each_site = 3;
    return fixed + process->collections.len +
           for_each_site * (process->phases.len + process->counters.len) + process->gauges.len +
           process->missing.len;
}

static void show(const struct ledger *ledger, struct snapshot *snapshot,
                 const struct process_stats *process)
{
    struct process_stats labels = identity(ledger, process), *row = NULL;
    for (size_t i = 0; !labels.pid && i < snapshot->processes.len; i++)
        if (same_series(&snapshot->processes.at[i], &labels))
            row = &snapshot->processes.at[i];
    row = row
              ?: vec_push(&snapshot->arena, &snapshot->processes,
                          copy_identity(&snapshot->arena, labels));
    if (labels.started_unix_ns < row->started_unix_ns)
        row->started_unix_ns = labels.started_unix_ns;
    process_merge(&snapshot->arena, row, process);
}

void ledger_present(struct ledger *ledger, struct snapshot *snapshot, uint64_t now)
{
    ledger_expire(ledger, snapshot, now);
    const struct snapshot running = *snapshot;
    bool grouped = !(ledger->grouping & GROUP_BY_PID);
    if (grouped)
        snapshot->processes = (process_vec){0};
    /*
     * The newest first, so that a cap drops the oldest. In a group, the running ones' gauges win.
     */
    for (size_t i = ledger->accounts.len; i-- > 0;)
        show(ledger, snapshot, &ledger->accounts.at[i]->sum);
    for (size_t i = 0; grouped && i < running.processes.len; i++)
        show(ledger, snapshot, &running.processes.at[i]);

    size_t series = 0, kept = 0;
    while (kept < snapshot->processes.len &&
           (series += series_of(&snapshot->processes.at[kept])) <= ledger->max_series)
        kept++;
    snapshot->agent.hidden_by_series_cap = snapshot->processes.len - kept;
    snapshot->processes.len = kept;
}
