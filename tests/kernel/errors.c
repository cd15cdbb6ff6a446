/* An error says what failed and what to do, before any tracing starts. */
#include <string.h>
#include <unistd.h>

#include "support/toy.h"

SUITE(errors);

static const char *assert_fails(words command, int status, words mentions)
{
    struct outcome outcome = run(command);

    assert_status(outcome, status);
    cr_assert_str_empty(outcome.out);
    assert_contains(outcome.err, "gctrace: ");
    assert_lacks(format("\n%s", outcome.err), "\nTracing");
    for (; *mentions; mentions++)
        cr_assert(strcasestr(outcome.err, *mentions), "\"%s\" is not in:\n%s", *mentions,
                  outcome.err);
    return outcome.err;
}

/* The remedy is an indented line after the cause. */
static void assert_fails_with_remedy(words command, words mentions)
{
    assert_contains(assert_fails(command, 1, mentions), "\n  ");
}

static const char *toy_pid(void)
{
    return format("%d", workload_start(WORDS(TOY("-O2")))->pid);
}

Test(errors, no_such_process)
{
    /* Every id is below this one. */
    const char *pid = words_from_lines(read_text("/proc/sys/kernel/pid_max"))[0];

    assert_fails_with_remedy(GCTRACE("-p", pid), WORDS(pid, "no such process"));
}

Test(errors, no_privileges_to_attach)
{
    assert_fails_with_remedy(UNPRIVILEGED_GCTRACE(TOY_PROFILE, "-p", toy_pid()),
                             WORDS("sudo", "CAP_"));
}

Test(errors, no_privileges_to_launch)
{
    assert_fails_with_remedy(UNPRIVILEGED_GCTRACE(TOY_PROFILE, "--", TOY("-O2")),
                             WORDS("sudo", "CAP_BPF"));
}

Test(errors, a_kernel_or_seccomp_filter_that_has_no_bpf)
{
    const char *without_bpf = compile_fixture("without_bpf.c", WORDS("gcc"));

    assert_fails_with_remedy(WORDS(without_bpf, gctrace_path(), TOY_PROFILE, "-p", toy_pid()),
                             WORDS("kernel has no BPF", "seccomp"));
}

Test(errors, no_known_runtime_says_what_was_looked_for)
{
    assert_fails_with_remedy(GCTRACE("-p", toy_pid()),
                             WORDS("cpython", "moarvm", "pypy", "--phase"));
}

Test(errors, unknown_runtime_lists_the_known_ones)
{
    struct outcome outcome = run(GCTRACE("--runtime", "cobol", "-p", toy_pid()));

    cr_assert(outcome.status == 1 || outcome.status == 2, "exit status %d", outcome.status);
    assert_contains(outcome.err, "cobol");
    assert_contains(outcome.err, "cpython");
}

Test(errors, phase_that_is_nowhere)
{
    assert_fails(GCTRACE("--phase", "toy_compact", "-p", toy_pid()), 1, WORDS("toy_compact"));
}

Test(errors, what_was_asked_for_and_is_missing_is_named_also_when_the_report_goes_to_a_file)
{
    struct outcome outcome = run(GCTRACE(TOY_PROFILE, "--phase", "toy_compact", "--alloc", "-p",
                                         toy_pid(), "-d", "1ms", "-o", scratch_path("run.json")));

    assert_status(outcome, 0);
    assert_contains(outcome.err, "gctrace: toy_compact, in process");
    assert_contains(outcome.err, "gctrace: --alloc, in process");
}

Test(errors, mistake_in_a_profile_gives_its_line)
{
    static const struct {
        const char *fifth_line, *mention;
    } mistakes[] = {
        {"  - {phase: b, fnid: [{function: toy_mark}]}\n", "fnid"},
        {"  - {phase: b, find: [{funktion: toy_mark}]}\n", "funktion"},
        {"  - {phase: b, role: nap, find: [{function: toy_mark}]}\n", "nap"},
        {"  - {pause: b}\n", "find"},
        {"  - {phase: b, find: ]}\n", "profile.yaml"},
    };
    const char *pid = toy_pid();

    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const char *profile = toy_profile(
            format("  - {phase: a, find: [{function: toy_collect}]}\n%s", mistakes[i].fifth_line));

        assert_fails(GCTRACE("--profile", profile, "-d", "1", "-p", pid), 1,
                     WORDS(format("%s:5", profile), mistakes[i].mention));
    }
}

Test(errors, unwritable_output_is_found_before_the_command_runs)
{
    const char *output = scratch_path("absent/out.json"), *marker = scratch_path("ran");

    assert_fails_with_remedy(GCTRACE("-o", output, "--", "touch", marker), WORDS(output));
    cr_assert(access(marker, F_OK) != 0, "the command ran");
    assert_fails_with_remedy(GCTRACE(TOY_PROFILE, "-o", output, "-p", toy_pid()), WORDS(output));
}

Test(errors, command_that_does_not_exist)
{
    const char *command = scratch_path("absent");

    assert_fails(GCTRACE("--", command), 1, WORDS(command));
}

Test(errors, file_of_the_wrong_sort)
{
    const char *file = scratch_write("notes.txt", "neither a program nor a recording\n");

    assert_fails(GCTRACE("report", file), 1, WORDS(file));
    assert_fails(GCTRACE("list", file), 1, WORDS(file));
}

Test(errors, wrong_usage_exits_with_2)
{
    const char *pid = toy_pid();

    assert_status(run(WORDS(gctrace_path())), 2);
    assert_fails(GCTRACE("--frobnicate"), 2, WORDS("--frobnicate"));
    assert_fails(GCTRACE("-p", "twelve"), 2, WORDS("twelve"));
    assert_fails(GCTRACE("-p", pid, "-d", "soon"), 2, WORDS("soon"));
    assert_fails(GCTRACE("-p", pid, "-f", "xml"), 2, WORDS("xml", "json"));
    assert_fails(GCTRACE("-p", pid, "--link", "chain"), 2, WORDS("chain", "perf"));
    assert_fails(GCTRACE("-p", pid, "--", "true"), 2, WORDS("-p"));
    assert_fails(GCTRACE("report"), 2, WORDS("report"));
    assert_fails(GCTRACE(pid), 2, WORDS(format("-p %s", pid)));
    assert_fails(GCTRACE("python3", "app.py"), 2, WORDS("python3", "put -- before it"));
}
