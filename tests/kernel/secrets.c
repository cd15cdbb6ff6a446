/* No output has the secrets of a command line, unless --full-command asks for them. */
#include "support/trace.h"

SUITE(secrets);

#define WITH_SECRETS                                                                \
    "/usr/bin/python3", "-S", "tests/fixtures/cpython_member.py", "idle", "holder", \
        "--password=hunter too", "postgres://app:hunter3@db/shop"

static void assert_masked(const char *text)
{
    assert_contains(text, "postgres://app:***@db/shop");
    assert_lacks(text, "hunter");
    assert_lacks(text, "*** too");
}

Test(secrets, a_trace_and_top_mask_them_and_match_still_sees_them)
{
    const char *pid = format("%d", workload_start(WORDS(WITH_SECRETS))->pid);

    for (words name = WORDS("json", "html"); *name; name++)
        assert_masked(run_ok(GCTRACE("-p", pid, "-d", "10ms", "-f", *name)));
    assert_lacks(run_ok(GCTRACE("-p", pid, "-d", "10ms")), "hunter");
    assert_masked(run_ok(GCTRACE("top", "--match", "app:hunter[3]", "-d", "10ms", "-f", "json")));
    assert_contains(run_ok(GCTRACE("top", "-p", pid, "-d", "10ms", "-f", "json", "--full-command")),
                    "--password=hunter too postgres://app:hunter3@db/shop");
}

Test(secrets, report_masks_a_recording_that_has_them)
{
    const char *pid = format("%d", workload_start(WORDS(WITH_SECRETS))->pid),
               *file = scratch_path("r.json");

    run_ok(GCTRACE("-p", pid, "-d", "10ms", "--full-command", "-o", file));
    assert_contains(read_text(file), "hunter3");
    assert_lacks(run_ok(GCTRACE("report", "-f", "html", file)), "hunter");
    assert_contains(run_ok(GCTRACE("report", "-f", "html", "--full-command", file)), "hunter3");
}

Test(secrets, bench_masks_its_labels_errors_and_recordings_but_runs_the_real_command)
{
    const char *line =
        "API_TOKEN='hunter too' /usr/bin/python3 -Sc "
        "'import os; assert len(os.environ[\"API_TOKEN\"]) == 10' postgres://app:hunter3@db/shop";
    const char *kept = scratch_path("kept");

    assert_masked(
        run_ok(GCTRACE("bench", "--runs", "1", "-f", "json", "--keep", kept, line, line)));
    assert_masked(read_text(format("%s/before/001.json", kept)));
    const char *failing = format("%s; exit 3", line);

    assert_masked(run(GCTRACE("bench", failing, failing)).err);
    assert_contains(
        run_ok(GCTRACE("bench", "--runs", "1", "-f", "json", "--full-command", line, line)),
        "hunter3");
}
