/* A process's limits are recorded, and gctrace's own are named when it reaches them. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "support/quota.h"
#include "targets.h"

SUITE(limits);

#define MIB (UINT64_C(1) << 20)

static json_t *limits_in(struct quota quota)
{
    struct servant servant = servant_start(quota_command(quota, WORDS(servant_program())));

    return value_at(only_process(dismiss(&servant, count_calls(&servant, BY_ATTACH))), "limits");
}

Test(limits, of_a_cgroup_leave_room_for_a_sibling)
{
    struct quota quota = quota_of_memory(200);
    struct child *sibling = workload_start(quota_command(
        quota, WORDS("bash", "-c", "printf -v text %40000000s; echo ready; read -r _; true")));
    const char *status = read_text(format("/proc/%d/status", sibling->pid));
    uint64_t taken = strtoull(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10) * 1024;
    json_t *limits = limits_in(quota);

    child_finish(sibling);
    quota_remove(quota);
    cr_assert_geq(taken, 38 * MIB);
    assert_count("memory", number_at(limits, "memory_bytes"), 200 * MIB);
    cr_assert_str_eq(string_at(limits, "free_in"), "cgroup");
    assert_between("free", number_at(limits, "free_bytes"), 185 * MIB - taken, 200 * MIB - taken);
}

Test(limits, of_a_cpu_quota_and_of_the_machine)
{
    struct quota quota = quota_new(50);
    json_t *limits = limits_in(quota);
    uint64_t total_kib = strtoull(read_text("/proc/meminfo") + strlen("MemTotal:"), NULL, 10);

    quota_remove(quota);
    cr_assert_eq(json_number_value(value_at(limits, "cpus")), 0.5);
    assert_between("memory", number_at(limits, "memory_bytes"), 64 * MIB, total_kib * 1024);
}

#define WORKERS 30

static void check_descriptors(struct way way, const char *limit)
{
    struct child *parent = workload_start(
        WORDS("/usr/bin/python3", "-Suc",
              format("import os\nfor _ in range(%d): os.fork() or os._exit(len(os.read(0, 1)))\n"
                     "print('ready'); os.read(0, 1)",
                     WORKERS - 1)));
    struct outcome outcome =
        run(words_join(WORDS("prlimit", format("--nofile=%s", limit)),
                       GCTRACE("--follow", "-p", format("%d", parent->pid), "-d", "100ms", "--link",
                               usable_link(way), "-o", scratch_path("out.json"))));

    assert_status(outcome, 0);
    json_t *recording = parse_json(read_text(scratch_path("out.json")));

    assert_count("traced and untraced",
                 json_array_size(value_at(recording, "processes")) +
                     number_at(recording, "untraced_processes"),
                 WORKERS);
    assert_contains(string_at(recording, "untraced_reason"), "ulimit -n");
    assert_lacks(outcome.err, "--max-targets");
}

TEST_ONE_WAY(limits, every_worker_without_a_descriptor_is_counted_multi, check_descriptors, false,
             "multi", "70")
TEST_ONE_WAY(limits, every_worker_without_a_descriptor_is_counted_perf, check_descriptors, false,
             "perf", "160")

Test(limits, a_recording_that_does_not_fit_in_memory_is_not_called_damaged)
{
    const char *file = scratch_path("large.json");
    const char *script =
        "import json, sys; r = json.load(open('tests/samples/recording-v1.json'));"
        "r['unknown'] = [{'a': 'b'}] * 400000; json.dump(r, open(sys.argv[1], 'w'))";

    run_ok(WORDS("/usr/bin/python3", "-c", script, file));
    run_ok(GCTRACE("report", file));
    for (unsigned mib = 32; mib <= 96; mib += 16) {
        struct outcome outcome = run(
            words_join(WORDS("prlimit", format("--data=%u", mib << 20)), GCTRACE("report", file)));

        assert_status(outcome, 1);
        assert_contains(outcome.err, "out of memory");
    }
}

Test(limits, too_many_live_objects_are_refused_soon_and_with_the_limit)
{
    struct child *python =
        workload_start(WORDS("/usr/bin/python3", "-Suc",
                             "import gc, os; gc.disable(); kept = [[] for _ in range(31_000_000)]; "
                             "print('ready'); os.read(0, 1)"));
    struct child *tracer = tracer_attach(python, WORDS("--types", "-f", "json", "-i", "200ms"));
    uint64_t deadline = deadline_from_now();

    for (unsigned line = 1;
         !strstr(child_await_line(tracer, tracer->out, "{", line), "more than 30,000,000"); line++)
        cr_assert(monotonic_ns() < deadline, "the limit is never named");
    child_signal(tracer, SIGKILL);

    /* This one is in the middle of its first count. */
    tracer = tracer_attach(python, WORDS("--types"));
    uint64_t began = monotonic_ns();

    child_signal(tracer, SIGTERM);
    assert_lacks(child_wait(tracer).out, "changed its lists");
    assert_between("the exit", monotonic_ns() - began, 0, 2 * NS_PER_S);
}
