/* The recent past that top and serve share. */
#include <criterion/criterion.h>

#include "model/recent.h"

static struct arena arena;
static struct recent recent = {.window_ns = 30 * NS_PER_S};

static void release(void)
{
    recent_release(&recent);
    arena_release(&arena);
}

TestSuite(recent, .fini = release);

/* Of a process that has 100 hits in each second. */
static uint64_t hits_in_window(uint64_t started, uint64_t now_s)
{
    const struct process_stats totals = {.labels = {.pid = 7, .started_unix_ns = started},
                                         .overhead.hits = 100 * now_s};

    return recent_interval(&recent, &arena, &totals, now_s * NS_PER_S).overhead.hits;
}

Test(recent, an_interval_covers_the_window_and_at_most_a_step_more)
{
    for (uint64_t now_s = 1; now_s <= 200; now_s++) {
        uint64_t covered_s = hits_in_window(1, now_s) / 100;
        cr_assert(now_s <= 30 ? covered_s == now_s : covered_s >= 30 && covered_s < 40);
    }
}

Test(recent, after_a_long_wait_an_interval_reaches_back_to_the_last_call)
{
    hits_in_window(1, 5);
    cr_assert_eq(hits_in_window(1, 305), 30000);
}

Test(recent, a_reused_pid_starts_with_no_past)
{
    hits_in_window(1, 5);
    cr_assert_eq(hits_in_window(2, 305), 30500);
}

Test(recent, only_the_latest_pauses_are_kept_with_copies_of_their_names)
{
    const struct process_labels process = {.pid = 7};
    char kind[] = "gen0";

    for (uint64_t start = 1; start <= 25; start++)
        recent_add_pause(&recent, &process, &(struct pause_event){.start_ns = start, .kind = kind});
    *kind = 0;
    cr_assert_eq(recent_pause(&recent, &process, 0)->start_ns, 25);
    cr_assert_eq(recent_pause(&recent, &process, 9)->start_ns, 16);
    cr_assert_str_eq(recent_pause(&recent, &process, 9)->kind, "gen0");
    cr_assert_null(recent_pause(&recent, &process, 10));
    recent_forget(&recent, &process);
    cr_assert_null(recent_pause(&recent, &process, 0));
}
