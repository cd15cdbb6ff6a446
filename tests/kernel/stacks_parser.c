/* What becomes of a trace when the sandbox that reads names and lines fails. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "support/toy.h"

SUITE(stacks_parser);

#define NOBODY "65534"

/* A trace whose stacks are unwound, and whose parser has not been asked for a name yet. */
struct midway {
    const char *program;
    struct child *workload, *tracer;
    json_t *oracle;
    pid_t parser;
};

static const char *proc_text(pid_t pid, const char *name, size_t *size)
{
    return file_read(&test_arena, AT_FDCWD, format("/proc/%d/%s", pid, name), 1 << 16, size) ?: "";
}

static pid_t find_parser(pid_t tracer)
{
    char *rest = format("%s", proc_text(tracer, format("task/%d/children", tracer), NULL));
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10));) {
        size_t size = 0;
        const char *command = proc_text(child, "cmdline", &size);
        if (memmem(command, size, "unwinding", strlen("unwinding")))
            return child;
    }
    return 0;
}

static bool is_in_state(pid_t pid, const char *state)
{
    return strstr(proc_text(pid, "status", NULL), format("State:\t%s", state));
}

/* The program gets more compressed DWARF than the parser's heap has to spare. */
static struct midway trace_halfway(void)
{
    struct midway midway = {
        .program =
            compile_fixture("triggers.cc", WORDS("g++", "-O2", "-g3", "-gz",
                                                 "-fno-eliminate-unused-debug-types", TOY_EXPORT))};
    midway.workload = workload_start(WORDS(midway.program, "lingering"));
    midway.tracer = tracer_attach(midway.workload,
                                  WORDS("--stacks", "--profile", "tests/fixtures/triggers.yaml",
                                        "--max-overhead", "none", "-f", "json"));
    midway.oracle = workload_work(midway.workload, 1);
    tracer_await_sleep(midway.tracer, IN_EVENT_LOOP);
    midway.parser = find_parser(midway.tracer->pid);
    cr_assert(midway.parser, "the tracer has no parser");
    return midway;
}

/* Returns the one process of the recording, whose stacks must still hold every pause. */
static json_t *recorded_process(const struct midway *midway)
{
    json_t *process = only_process(tracer_recording(midway->tracer)), *stack;
    uint64_t count = 0;
    size_t i;

    json_array_foreach(value_at(process, "stacks"), i, stack)
        count += number_at(stack, "count");
    assert_count("pauses", count, number_at(midway->oracle, "pauses"));
    return process;
}

static const char *stacks_of(json_t *process)
{
    char *json = json_dumps(value_at(process, "stacks"), 0);
    const char *text = format("%s", json);

    free(json);
    return text;
}

/* The program lies lowest in memory, so it is asked about first. */
static void assert_only_the_program_lost_its_names(const struct midway *midway, const char *why)
{
    json_t *process = recorded_process(midway), *missing = value_at(process, "missing");

    assert_count("missing", json_array_size(missing), 1);
    cr_assert_str_eq(string_at(json_array_get(missing, 0), "name"),
                     format("--stacks in %s", midway->program));
    assert_contains(string_at(json_array_get(missing, 0), "reason"), why);
    assert_contains(stacks_of(process), format("\"%s+0x", text_basename(midway->program)));
    assert_lacks(stacks_of(process), "compare_slowly");
    assert_contains(stacks_of(process), "__libc_start_main");
}

static void check_signal_during_a_question(int signal, const char *why)
{
    struct midway midway = trace_halfway();

    cr_assert(kill(midway.parser, SIGSTOP) == 0);
    AWAIT(is_in_state(midway.parser, "T"));
    assert_status(child_finish(midway.workload), 0);
    tracer_await_sleep(midway.tracer, FOR_AN_ANSWER);
    cr_assert(kill(midway.parser, signal) == 0 && kill(midway.parser, SIGCONT) == 0);
    assert_only_the_program_lost_its_names(&midway, why);
}

Test(stacks_parser, a_crash_costs_the_names_of_one_file)
{
    check_signal_during_a_question(SIGSEGV, "crashed (SIGSEGV)");
}

/* The signal is the one that its timer sends. tests/unit/sandbox.c has a child that really loops.
 */
Test(stacks_parser, running_out_of_time_costs_the_names_of_one_file)
{
    check_signal_during_a_question(SIGPROF, "of CPU time");
}

Test(stacks_parser, running_out_of_memory_costs_the_names_of_one_file)
{
    struct midway midway = trace_halfway();

    run_ok(WORDS("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "prlimit",
                 "--data=4096", "--pid", format("%d", midway.parser)));
    assert_status(child_finish(midway.workload), 0);
    assert_only_the_program_lost_its_names(&midway, "of memory");
}

Test(stacks_parser, a_death_between_questions_costs_nothing)
{
    struct midway midway = trace_halfway();

    cr_assert(kill(midway.parser, SIGKILL) == 0);
    AWAIT(is_in_state(midway.parser, "Z"));
    assert_status(child_finish(midway.workload), 0);
    json_t *process = recorded_process(&midway);

    assert_count("missing", json_array_size(value_at(process, "missing")), 0);
    assert_contains(stacks_of(process), "compare_slowly");
}
