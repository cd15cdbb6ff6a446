/* However gctrace ends, the target goes on as it was, and earlier recordings stay whole. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include "targets.h"

#define CYCLES 200

static bool is_stopped(int pid)
{
    return strcasestr(read_text(format("/proc/%d/status", pid)), "\nState:\tT"); /* t: by ptrace */
}

static bool has_printed(const struct child *child, const char *text)
{
    return strstr(read_text(format("/proc/self/fd/%d", child->out)), text);
}

/* Only the event loop is frozen, so that a hold begins as usual and lasts until gctrace is killed.
 */
static void check_killed_at_exec(struct way way, const char *script)
{
    struct child *tracer = child_start(GCTRACE(COUNTING, "--follow", "--link", usable_link(way),
                                               "--", "sh", "-c", script, servant_program()));
    const char *line = child_await_line(tracer, tracer->out, "done ", 1);
    int pid = (int)strtol(line + strlen("done "), NULL, 10);

    cr_assert(ptrace(PTRACE_SEIZE, tracer->pid, 0, 0) == 0);
    cr_assert(ptrace(PTRACE_INTERRUPT, tracer->pid, 0, 0) == 0);
    AWAIT(is_stopped(tracer->pid));
    cr_assert(write(tracer->input, "ec", 2) == 2);
    AWAIT(is_stopped(pid));
    /* Waiting for the tracer would kill its whole group. */
    cr_assert(kill(tracer->pid, SIGKILL) == 0);
    AWAIT(has_printed(tracer, "done 0\n"));
    AWAIT(changed_bytes(pid, servant_program()) == 0);
}

TEST_BOTH_LINKS(command_stopped_at_exec_outlives_a_killed_tracer, check_killed_at_exec,
                "exec \"$0\"")
TEST_BOTH_LINKS(followed_child_stopped_at_exec_outlives_a_killed_tracer, check_killed_at_exec,
                "\"$0\"; exit")

/* In a program that is not position-independent, nm gives the address. */
static uint16_t semaphore(int pid, const char *program)
{
    const char *script = "nm \"$0\" | grep -m1 '_semaphore$'";
    uint64_t address = strtoull(run_ok(WORDS("sh", "-c", script, program)), NULL, 16);
    int memory = open(format("/proc/%d/mem", pid), O_RDONLY);
    uint16_t value;

    cr_assert(pread(memory, &value, sizeof(value), (off_t)address) == sizeof(value));
    close(memory);
    return value;
}

static const char *usdt_program(void)
{
    return compile_fixture("obeying.c", WORDS("gcc", "-O1", "-pthread", "-no-pie", "-DWITH_USDT"));
}

static const char *usdt_profile(void)
{
    return scratch_write("usdt.yaml", "name: obeying\ndetect: [{symbol: collect}]\nprobes:\n"
                                      "  - {phase: collect, role: pause, collection: true}\n"
                                      "  - {counter: ticks, find: [{usdt: \"obeying:tick\"}]}\n");
}

static void check_killed(struct way way, const char *before)
{
    const char *program = usdt_program();
    struct servant servant = servant_start(WORDS(program));
    int thread = *before ? order(&servant, before) : servant.child->pid;

    order(&servant, "b");
    struct child *tracer =
        tracer_attach(servant.child, WORDS("--profile", usdt_profile(), "--max-overhead", "none",
                                           "--link", usable_link(way)));

    cr_assert(changed_bytes(thread, program) > 0);
    assert_count("semaphore", semaphore(thread, program), 1);
    child_signal(tracer, SIGKILL);
    child_wait(tracer);
    AWAIT(changed_bytes(thread, program) == 0);
    AWAIT(semaphore(thread, program) == 0);
    assert_status(child_finish(servant.child), 0);
}

TEST_BOTH_LINKS(killed_tracer_leaves_code_and_semaphores_as_they_were, check_killed, "")
TEST_BOTH_LINKS(killed_tracer_restores_a_target_with_no_main_thread, check_killed, "x")

/* Several at a time, because most of a cycle is spent waiting for the kernel. */
Test(targets, two_hundred_attaches_under_load_leave_code_and_semaphores_as_they_were)
{
    const char *program = usdt_program(), *profile = usdt_profile();
    struct servant servant = servant_start(WORDS(program));
    int pid = servant.child->pid;
    struct child *tracers[4];

    order(&servant, "bb");
    for (size_t cycle = 0; cycle < CYCLES; cycle += COUNT_OF(tracers)) {
        for (size_t i = 0; i < COUNT_OF(tracers); i++)
            tracers[i] = child_start(GCTRACE("-p", format("%d", pid), "--profile", profile, "-d",
                                             "20ms", "--link", i ? "auto" : "perf"));
        for (size_t i = 0; i < COUNT_OF(tracers); i++)
            assert_status(child_finish(tracers[i]), 0);
        assert_count("changed bytes", changed_bytes(pid, program), 0);
    }
    assert_count("semaphore", semaphore(pid, program), 0);
    assert_status(child_finish(servant.child), 0);
}

Test(targets, one_tracer_attaches_to_two_hundred_images_and_leaks_no_descriptor)
{
    const char *file = scratch_path("out");
    struct servant servant = servant_start(GCTRACE(COUNTING, "-o", file, "--", servant_program()));
    size_t before = descriptors(servant.child->pid, "");

    cr_assert(before > 0);
    for (int i = 1; i < CYCLES; i++)
        order(&servant, "ce");
    order(&servant, "c");
    AWAIT(descriptors(servant.child->pid, "") <= before);
    assert_status(child_finish(servant.child), 0);
    json_t *images = value_at(parse_json(read_text(file)), "processes");

    assert_count("images", json_array_size(images), CYCLES);
    for (size_t i = 0; i < CYCLES; i++)
        assert_calls(json_array_get(images, i), "collect", ROUND);
}

Test(targets, full_disk_is_an_error_and_keeps_the_earlier_recording)
{
    const char *disk = scratch_path("disk");

    cr_assert(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    cr_assert(mkdir(disk, 0700) == 0 && mount("none", disk, "tmpfs", 0, "size=64k") == 0);
    const char *file = scratch_write("disk/out.json", "earlier");
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = tracer_attach(servant.child, WORDS(COUNTING, "-o", file));

    assert_contains(run(WORDS("cp", "/dev/zero", format("%s/filler", disk))).err, "No space");
    order(&servant, "c");
    assert_status(child_finish(servant.child), 0);
    struct outcome outcome = child_wait(tracer);

    assert_status(outcome, 1);
    assert_contains(outcome.err, "make room");
    cr_assert_str_eq(read_text(file), "earlier");
    cr_assert_str_eq(run_ok(WORDS("ls", "-A", disk)), "filler\nout.json\n");
}

Test(targets, closed_pipe_is_an_error_and_ends_the_trace)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct outcome outcome =
        run(WORDS("bash", "-o", "pipefail", "-c", "\"$@\" | true", "-", gctrace_path(), COUNTING,
                  "-i", "100ms", "-p", format("%d", servant.child->pid)));

    assert_status(outcome, 1);
    assert_contains(outcome.err, "its reader has gone");
    assert_count("changed bytes", changed_bytes(servant.child->pid, servant_program()), 0);
    assert_status(child_finish(servant.child), 0);
}
