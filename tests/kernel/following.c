#include <string.h>
#include <unistd.h>

#include "support/serve.h"
#include "support/toy.h"

SUITE(following);

#define COLLECTIONS "gctrace_collections_total"
#define PER_ROUND 10

/* A copy under a name of this test's own, so that a pattern selects nothing else. */
static const char *own_toy(const char *name)
{
    return scratch_copy(TOY("-O2"), name);
}

static struct server serve_matching(const char *program, words options)
{
    return serve_start(words_join(
        WORDS(TOY_PROFILE, "--max-overhead", "none", "--match", format("^%s", program)), options));
}

static void await_targets(struct server server, double count)
{
    serve_await_sum(server, "gctrace_targets", NULL, count);
}

Test(following, a_process_that_starts_later_is_traced_and_another_is_not_touched)
{
    const char *toy = own_toy("toy");
    struct server server = serve_matching(format("%s 0$", toy), NULL);
    struct child *bystander = workload_start(WORDS(toy, "00"));
    struct child *wanted = workload_start(WORDS(toy, "0"));

    await_targets(server, 1);
    workload_work(bystander, 1);
    workload_work(wanted, 1);
    const char *metrics = serve_await_sum(server, COLLECTIONS, NULL, PER_ROUND);

    cr_assert_eq(samples_count(metrics, "gctrace_probe_hits_total",
                               WORDS(format("pid=\"%d\"", wanted->pid))),
                 1);
    /* A breakpoint gives the process a private copy of that page of its code. */
    const char *script = "$2 ~ /x/ { code = /toy/ } /^Anonymous/ && code { sum += $2; code = 0 } "
                         "END { print sum + 0 }";

    cr_assert_str_eq(run_ok(WORDS("awk", script, format("/proc/%d/smaps", bystander->pid))), "0\n");
    cr_assert_str_neq(run_ok(WORDS("awk", script, format("/proc/%d/smaps", wanted->pid))), "0\n");
}

Test(following, an_exited_process_is_shown_until_the_retention_ends)
{
    const char *toy = own_toy("toy");
    struct server server = serve_matching(toy, WORDS("--retention", "2"));
    struct child *workload = workload_start(WORDS(toy));

    await_targets(server, 1);
    workload_work(workload, 1);
    child_finish(workload);
    await_targets(server, 0);
    cr_assert_eq(samples_sum(serve_scrape(server), COLLECTIONS, NULL), PER_ROUND);
    serve_await_count(server, COLLECTIONS, NULL, 0);
}

Test(following, the_cap_on_targets_is_counted_as_a_failure)
{
    const char *toy = own_toy("toy");
    struct server server = serve_matching(toy, WORDS("--max-targets", "1"));

    workload_start(WORDS(toy));
    await_targets(server, 1);
    workload_start(WORDS(toy));
    serve_await_sum(server, "gctrace_attach_failures_total", WORDS("reason=\"limit\""), 1);
    assert_contains(serve_stop(server).err, "--max-targets");
}

Test(following, a_process_in_its_own_pid_and_mount_namespaces_has_a_container_label)
{
    const char *toy = own_toy("toy"), *folder = scratch_path("private");
    /* The file exists only in that mount namespace. */
    const char *script = format("mkdir %s; mount -t tmpfs none %s; cp %s %s/; exec %s/toy", folder,
                                folder, toy, folder, folder);
    struct server server = serve_matching(format("%s/toy", folder), NULL);
    struct child *workload = workload_start(
        WORDS("unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c", script));

    await_targets(server, 1);
    workload_work(workload, 1);
    assert_contains(serve_await_sum(server, COLLECTIONS, NULL, PER_ROUND), "container=\"pidns-");
}

/* In a pid namespace of the test's own, the next pid can be chosen, and --all means only ours. */
Test(following, a_reused_pid_starts_from_zero)
{
    const char *toy = own_toy("toy");
    const char *script =
        format("%s serve --listen 127.0.0.1:0 --profile tests/fixtures/toy.yaml --all &"
               "for round in 1 2; do head -c 1 >/dev/null; echo 499 >/proc/sys/kernel/ns_last_pid;"
               "sh -c 'exec %s <&3' 3<%s; done; wait",
               gctrace_path(), toy, scratch_path("input"));

    run_ok(WORDS("mkfifo", scratch_path("input")));
    struct child *namespace = child_start(
        WORDS("unshare", "--pid", "--mount-proc", "--fork", "--kill-child", "sh", "-c", script));
    struct server server = serve_await(namespace);

    for (int rounds = 2; rounds > 0; rounds--) {
        child_nudge(namespace);
        struct child *feeder =
            child_start(WORDS("sh", "-c", format("cat >%s", scratch_path("input"))));

        await_targets(server, 1);
        for (int i = 0; i < rounds; i++)
            child_nudge(feeder);
        serve_await_sum(server, COLLECTIONS, WORDS("pid=\"500\""), rounds * PER_ROUND);
        child_finish(feeder);
        await_targets(server, 0);
    }
    cr_assert_eq(samples_sum(serve_scrape(server), COLLECTIONS, NULL), PER_ROUND);
}

Test(following, a_cgroup_selects_what_is_in_it)
{
    const char *group = scratch_cgroup(), *toy = own_toy("toy");
    struct server server = serve_start(WORDS(TOY_PROFILE, "--cgroup", group));
    struct child *outside = workload_start(WORDS(toy));
    struct child *inside =
        workload_start(WORDS("sh", "-c", format("echo $$ >%s/cgroup.procs; exec %s", group, toy)));

    await_targets(server, 1);
    workload_work(outside, 1);
    workload_work(inside, 1);
    child_finish(inside);
    cr_assert(rmdir(group) == 0);
    serve_await_sum(server, COLLECTIONS, WORDS(format("pid=\"%d\"", inside->pid)), PER_ROUND);
    cr_assert_eq(samples_sum(serve_scrape(server), COLLECTIONS, NULL), PER_ROUND);
}

Test(following, gunicorns_recycled_workers_add_up_to_one_rising_counter)
{
    struct child *gunicorn = child_start(
        WORDS("/usr/bin/gunicorn", "--bind", "127.0.0.1:0", "--workers", "1", "--max-requests", "3",
              "--preload", "--chdir", "tests/fixtures", "--log-file", "-", "prefork_app:app"));
    const char *listening = strstr(child_await_line(gunicorn, gunicorn->err, "[", 2), "127.0.0.1:");
    struct server site = {gunicorn, arena_strndup(&test_arena, listening, strcspn(listening, " "))};

    child_await_line(gunicorn, gunicorn->err, "[", 4);
    struct server server =
        serve_start(WORDS("-p", format("%d", gunicorn->pid), "--group-by", "--retention", "1"));
    double traced_before = 0;

    for (int request = 1; request <= 9; request++) {
        /*
         * Each third request ends a worker. The log then has "restarting", "exiting" and "booting".
         */
        child_await_line(gunicorn, gunicorn->err, "[", 4 + 3 * (unsigned)((request - 1) / 3));
        await_targets(server, 2);
        cr_assert_eq(http_request(site, "GET", "/", NULL).status, 200);
        const char *metrics = serve_await_sum(server, COLLECTIONS, WORDS("kind=\"gen1\""), request);
        double traced = samples_sum(metrics, "gctrace_traced_seconds_total", NULL);

        assert_lacks(metrics, "pid=");
        cr_assert_gt(traced, traced_before);
        traced_before = traced;
    }
}

Test(following, follow_traces_the_children_of_a_command_from_their_first_collection)
{
    const char *toy = own_toy("toy"), *file = scratch_path("out.json");

    run_ok(GCTRACE(TOY_PROFILE, "--follow", "-o", file, "--", "sh", "-c",
                   format("printf x | %s; printf xx | %s; true", toy, toy)));
    json_t *processes = value_at(parse_json(read_text(file)), "processes");

    cr_assert_eq(json_array_size(processes), 2);
    for (size_t i = 0; i < 2; i++)
        assert_count("collections", number_at(json_array_get(processes, i), "collections.total"),
                     (i + 1) * PER_ROUND);
}

Test(following, a_plan_from_one_namespaces_debug_file_does_not_serve_another)
{
    const char *toy = own_toy("toy"), *hidden = scratch_path("hidden"),
               *beside = scratch_path(".debug");

    run_ok(WORDS("mkdir", hidden, beside));
    run_ok(WORDS("objcopy", "--only-keep-debug", toy, format("%s/toy.debug", hidden)));
    run_ok(
        WORDS("objcopy", "--strip-all", format("--add-gnu-debuglink=%s/toy.debug", hidden), toy));
    struct server server = serve_matching(toy, NULL);
    struct child *with =
        workload_start(WORDS("unshare", "--mount", "sh", "-c",
                             format("mount --bind %s %s; exec %s", hidden, beside, toy)));

    await_targets(server, 1);
    struct child *without = workload_start(WORDS(toy));

    await_targets(server, 2);
    const char *metrics = serve_scrape(server), *mark = "site=\"collect/mark\"";

    cr_assert_eq(samples_count(metrics, "gctrace_missing_site",
                               WORDS(format("pid=\"%d\"", with->pid), mark)),
                 0);
    cr_assert_eq(samples_count(metrics, "gctrace_missing_site",
                               WORDS(format("pid=\"%d\"", without->pid), mark)),
                 1);
}
