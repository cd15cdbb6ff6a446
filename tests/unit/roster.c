#include <criterion/criterion.h>

#include "gctrace/buckets.h"
#include "metrics/metrics.h"
#include "serve/roster.h"

#define RETENTION 300

static struct arena arena;
static struct roster roster;
static struct snapshot shown;

static void release(void)
{
    snapshot_release(&shown);
    roster_release(&roster);
    arena_release(&arena);
}

TestSuite(roster, .fini = release);

static void open_roster(unsigned grouping)
{
    roster = (struct roster){
        .grouping = grouping, .retention_ns = RETENTION, .recent.window_ns = ROSTER_RECENT_NS};
}

static struct process_stats worker(int pid, uint64_t started, uint64_t collections)
{
    struct process_stats process = {.labels.pid = pid,
                                    .labels.name = "worker",
                                    .labels.runtime = "toy",
                                    .labels.started_unix_ns = started,
                                    .has_collections = true};

    process_collections(&arena, &process, "minor", NULL)->count = collections;
    return process;
}

static void retire(struct process_stats process, uint64_t now)
{
    roster_retire(&roster, &process, now);
}

/* Shows the roster with one running process, or with none if its pid is 0. */
static void present(struct process_stats running, uint64_t now)
{
    snapshot_release(&shown);
    shown = (struct snapshot){0};
    if (running.labels.pid)
        vec_push(&shown.arena, &shown.processes, running);
    roster_present(&roster, &shown, now);
}

Test(roster, an_exited_process_stays_for_the_retention_and_no_longer)
{
    open_roster(GROUP_BY_ALL);
    retire(worker(7, 1, 5), 1000);

    present((struct process_stats){0}, 1000 + RETENTION);
    cr_assert_eq(shown.processes.len, 1);
    cr_assert_eq(process_collection_total(shown.processes.at), 5);
    present((struct process_stats){0}, 1001 + RETENTION);
    cr_assert_eq(shown.processes.len, 0);
}

Test(roster, a_reused_pid_replaces_the_old_series_instead_of_adding_to_it)
{
    open_roster(GROUP_BY_ALL);
    retire(worker(7, 1, 5), 1000);

    present(worker(7, 2, 3), 1001);
    cr_assert_eq(shown.processes.len, 1);
    cr_assert_eq(process_collection_total(shown.processes.at), 3);
}

Test(roster, a_group_keeps_its_exited_members_for_as_long_as_one_runs)
{
    open_roster(GROUP_BY_ALL & ~(unsigned)GROUP_BY_PID);
    retire(worker(7, 1, 5), 1000);
    retire(worker(8, 2, 6), 1001);

    for (uint64_t now = 1002; now < 1000 + 10 * RETENTION; now += RETENTION)
        present(worker(9, 3, 2), now);
    cr_assert_eq(shown.processes.len, 1);
    cr_assert_eq(shown.processes.at->labels.pid, 0);
    cr_assert_eq(process_collection_total(shown.processes.at), 5 + 6 + 2);
}

Test(roster, the_cap_on_series_hides_exited_processes_first_and_counts_them)
{
    open_roster(GROUP_BY_ALL);
    retire(worker(7, 1, 5), 1000);
    retire(worker(8, 2, 6), 1000);
    present(worker(9, 3, 2), 1001);
    shown.agent = (struct agent_stats){.present = true, .max_series = 20};

    family_vec families = metrics_from(&arena, &shown);
    size_t series_of_processes = 0;
    double hidden = 0;
    vec_each(family, &families) {
        if (strcmp(family->name, "gctrace_series_limit_hidden_processes") == 0)
            hidden = family->series.at->value;
        vec_each(series, &family->series) {
            cr_assert(!series->process || series->process->pid == 9);
            series_of_processes += series->process != NULL;
        }
    }
    cr_assert(series_of_processes > 10 && series_of_processes <= 20);
    cr_assert_eq(hidden, 2);
}

static struct process_stats paused(int pid, uint64_t traced_s, uint64_t pause_s)
{
    struct process_stats process = worker(pid, 1, 1);
    process.has_pauses = true;
    process.duration_ns = traced_s * NS_PER_S;
    process.pauses.total_ns = process.pauses.max_ns = pause_s * NS_PER_S;
    histogram_add_slot(&arena, &process.pauses, gct_slot_of(process.pauses.max_ns), 1);
    return process;
}

Test(roster, a_group_shows_its_worst_member_and_longest_pause_for_a_minute)
{
    open_roster(GROUP_BY_PROCESS);
    roster.retention_ns = 1000 * NS_PER_S;
    retire(paused(8, 10, 7), 100 * NS_PER_S);
    present(paused(7, 10, 4), 100 * NS_PER_S);
    struct last_minute recent = shown.processes.at->recent;
    cr_expect_eq(recent.longest_pause_ns, 7 * NS_PER_S);
    cr_expect_float_eq(recent.worst_share, 0.4, 1e-9);
    cr_expect_eq(recent.worst_pid, 7);

    present(paused(7, 40, 4), 130 * NS_PER_S);
    cr_expect_float_eq(shown.processes.at->recent.worst_share, 0.1, 1e-9);
    present(paused(7, 71, 4), 161 * NS_PER_S);
    recent = shown.processes.at->recent;
    cr_expect(recent.is_known && !recent.longest_pause_ns && !recent.worst_pid);
}

Test(roster, a_member_that_is_stuck_in_one_pause_is_the_worst)
{
    struct process_stats stuck = paused(7, 10, 1);

    open_roster(GROUP_BY_PROCESS);
    stuck.has_open_pauses = true;
    vec_push(&arena, &stuck.open_pauses, {.elapsed_ns = 8 * NS_PER_S});
    present(stuck, 100 * NS_PER_S);
    cr_expect_float_eq(shown.processes.at->recent.worst_share, 0.9, 1e-9);
    cr_expect_eq(shown.processes.at->recent.longest_pause_ns, NS_PER_S);
}
