/* Several processes at once, and the first screen of one. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "support/saved.h"
#include "support/serve.h"

#define MEMBER(...) WORDS("/usr/bin/python3", "-S", "tests/fixtures/cpython_member.py", __VA_ARGS__)
#define DEMO "/usr/bin/python3", "demo/orders.py"

SUITE(services);

static void assert_fits(const char *table, size_t most)
{
    size_t lines = 0;
    for (words line = words_from_lines(table); *line; line++)
        lines++;
    cr_assert(lines <= most, "%zu lines:\n%s", lines, table);
}

Test(services, sixteen_recycling_workers_fit_in_50_lines_and_add_up)
{
    const char *file = scratch_path("R.JSON");
    struct child *master = workload_start(
        WORDS("/usr/bin/python3", "-S", "tests/fixtures/cpython_recycling.py", file));
    struct child *tracer = tracer_attach(master, WORDS("--follow", "-i", "0.2", "-o", file));
    json_t *oracle = workload_work(master, 1);
    struct outcome traced = child_wait(tracer);
    assert_status(traced, 0);
    uint64_t workers = number_at(oracle, "workers");
    /* On a busy machine the workers are probed so late that "at least" comes before it. */
    const char *total = format(" %s: ", human_count(number_at(oracle, "collections")).text);
    const char *table = run_ok(GCTRACE("report", file));
    assert_fits(table, 50);
    assert_contains(table, total);
    assert_contains(table, format("%d processes", (int)workers + 1));
    assert_contains(table, "1 idle process");
    assert_contains(traced.err, total);
    assert_count("processes", json_array_size(value_at(parse_json(read_text(file)), "processes")),
                 workers + 1);
    assert_contains(run_ok(GCTRACE("report", "-v", file)), format("PID %d ", master->pid));

    const char *page = run_ok(GCTRACE("report", "-f", "html", file));
    const char *summary = strstr(page, human_count(number_at(oracle, "collections")).text);
    cr_assert(summary && summary < strstr(page, "<details>"));
}

static void assert_first_screen(const char *table)
{
    assert_fits(table, 40);
    assert_contains(table, "Findings");
    assert_contains(table, "-v shows all");
}

Test(services, one_cpython_with_findings_fits_in_40_lines)
{
    const char *file = scratch_path("demo.json");
    struct outcome traced = run(GCTRACE("--", DEMO));
    assert_status(traced, 0);
    assert_first_screen(strstr(traced.err, "PID "));

    run_ok(GCTRACE("-o", file, "--", DEMO));
    saved_offer(parse_json(read_text(file)));
    assert_first_screen(run_ok(GCTRACE("report", file)));
}

Test(services, one_cpython_with_findings_fits_in_40_lines_as_recorded)
{
    assert_first_screen(run_ok(
        GCTRACE("report", saved_path("services-one_cpython_with_findings_fits_in_40_lines-1"))));
}

Test(services, pids_can_follow_p_unquoted_and_the_worst_comes_first)
{
    struct child *calm = workload_start(MEMBER("calm")), *idle = workload_start(MEMBER("idle")),
                 *busy = workload_start(MEMBER("busy"));
    const char *table = run_ok(GCTRACE("-p", format("%d", calm->pid), format("%d", idle->pid),
                                       format("%d", busy->pid), "-d", "2"));
    const char *first = strstr(table, format("\n%d python3", busy->pid));
    cr_assert(first && strstr(first, format("\n%d python3", calm->pid)), "%s", table);
    assert_lacks(table, format("\n%d python3", idle->pid));
}

Test(services, a_name_after_count_gets_a_hint)
{
    struct outcome outcome = run(GCTRACE("-p", format("%d", getpid()), "--count", "visit_decref"));
    assert_status(outcome, 2);
    assert_contains(outcome.err, "--count=visit_decref");
}

Test(services, selectors_choose_the_processes_of_one_trace)
{
    workload_start(MEMBER("calm", "other"));
    struct child *chosen = workload_start(MEMBER("calm", "chosen"));
    json_t *recording =
        parse_json(run_ok(GCTRACE("--match", "calm [c]hosen", "-d", "0.5", "-f", "json")));
    assert_count("the pid", number_at(only_process(recording), "pid"), (uint64_t)chosen->pid);
    struct outcome nobody = run(GCTRACE("--match", "[n]obody", "-d", "0.1"));
    assert_status(nobody, 1);
    assert_contains(nobody.err, "no selected process");
}

/* The exec comes at every moment of the agent's first look at the shell. */
Test(services, selectors_never_label_a_runtime_with_the_shell_that_it_replaced)
{
    struct server agent = serve_start(WORDS("--match", "[c]python_member", "--retention", "600"));
    const unsigned starts = 150;
    for (unsigned i = 0; i < starts; i++) {
        struct child *child = workload_start(
            WORDS("sh", "-c",
                  format("i=0; while [ $i -lt %u ]; do i=$((i+1)); done; "
                         "exec /usr/bin/python3 -S tests/fixtures/cpython_member.py idle",
                         10 * i)));
        const char *metrics = serve_await_count(agent, "gctrace_traced_seconds_total",
                                                WORDS(format("pid=\"%d\"", child->pid)), 1);
        assert_lacks(metrics, "process=\"sh\"");
        child_finish(child);
    }
}

/* The busy workers sleep in their pauses, so the alerts fire on any machine. Returns Prometheus. */
static struct server check_shop_fires_alerts(void)
{
    for (int i = 0; i < 10; i++)
        workload_start(MEMBER("idle", "shop"));
    struct child *busy[] = {workload_start(MEMBER("busy", "shop")),
                            workload_start(MEMBER("busy", "shop"))};
    struct server agent = serve_start(WORDS("--match", "[c]python_member", "--group-by"));
    /* The shipped rules, with minutes of waiting cut to seconds. */
    const char *rules = read_text("deploy/prometheus/alerts.yaml");
    rules = replace(replace(rules, "[5m]", "[3s]"), "for: 10m", "for: 2s");
    struct server prometheus = prometheus_start_with(agent, scratch_write("rules.yml", rules));
    prometheus_await(prometheus,
                     "ALERTS{alertname='GcPausedShareHigh', alertstate='firing', process='shop'}");
    prometheus_await(prometheus,
                     "ALERTS{alertname='GcPausesLong', alertstate='firing', process='shop'}");
    double longest =
        prometheus_await(prometheus, "gctrace_recent_longest_pause_seconds{process='shop'}");
    cr_assert(longest >= 0.29, "%f", longest);
    int worst = (int)prometheus_await(prometheus, "gctrace_worst_member_pid{process='shop'}");
    cr_assert(worst == busy[0]->pid || worst == busy[1]->pid);
    return prometheus;
}

Test(services, selectors_two_busy_workers_among_ten_idle_fire_the_alerts)
{
    check_shop_fires_alerts();
}

Test(services, selectors_a_healthy_service_beside_them_fires_none)
{
    for (int i = 0; i < 3; i++)
        workload_start(MEMBER("calm", "healthy"));
    struct server prometheus = check_shop_fires_alerts();
    assert_count("other alerts",
                 json_array_size(
                     prometheus_query(prometheus, "count_over_time(ALERTS{process!='shop'}[1m])")),
                 0);
}
