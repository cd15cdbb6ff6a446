/* Threads, forks, execs and late libraries: exact counts, or the reason why not. */
#include "targets.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

SUITE(targets);

/* A private copy: a tracer that leaves a file can take its breakpoints out of another's target. */
const char *servant_program(void)
{
    static const char *copy;

    if (!copy)
        copy = scratch_copy(compile_fixture("obeying.c", WORDS("gcc", "-O1", "-pthread")),
                            "own/obeying");
    return copy;
}

const char *servant_library(void)
{
    return compile_fixture("obeying.c", WORDS("gcc", "-O1", "-DLIBRARY", "-shared", "-fPIC"));
}

static int await_answer(struct servant *servant)
{
    struct child *child = servant->child;
    const char *line = child_await_line(child, child->out, "done ", ++servant->answers);

    return (int)strtol(line + strlen("done "), NULL, 10);
}

struct servant servant_start(words command)
{
    struct servant servant = {.child = child_start(command)};

    await_answer(&servant);
    return servant;
}

int order(struct servant *servant, const char *letters)
{
    int number = 0;

    for (; *letters; letters++) {
        cr_assert(write(servant->child->input, letters, 1) == 1);
        number = await_answer(servant);
    }
    return number;
}

json_t *dismiss(struct servant *servant, struct child *tracer)
{
    assert_status(child_finish(servant->child), 0);
    return tracer_recording(tracer);
}

void assert_calls(json_t *process, const char *function, uint64_t expected)
{
    assert_count(function, phase_sum(process, function, "count"), expected);
    assert_nothing_lost(process);
}

size_t changed_bytes(int thread, const char *file)
{
    const char *line = "";

    for (words lines = words_from_lines(read_text(format("/proc/%d/maps", thread))); *lines;
         lines++)
        if (strstr(*lines, " r-xp ") && text_ends(*lines, file))
            line = *lines;
    cr_assert(*line, "%s is not mapped", file);
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest + 1, &rest, 16) - start;
    uint64_t offset = strtoull(rest + strlen(" r-xp "), NULL, 16);
    char *running = arena_array(&test_arena, char, 2 * size), *stored = running + size;
    int memory = open(format("/proc/%d/mem", thread), O_RDONLY), disk = open(file, O_RDONLY);
    size_t changed = 0;

    cr_assert(pread(memory, running, size, (off_t)start) == (ssize_t)size);
    cr_assert(pread(disk, stored, size, (off_t)offset) > 0);
    for (size_t i = 0; i < size; i++)
        changed += running[i] != stored[i];
    close(memory);
    close(disk);
    arena_drop(&test_arena, running);
    return changed;
}

size_t descriptors(int pid, const char *kind)
{
    size_t count = 0;

    /* ls fails if one is closed under it, and still lists the rest. */
    for (words line = words_from_lines(run(WORDS("ls", "-l", format("/proc/%d/fd/", pid))).out);
         *line; line++)
        count += strstr(*line, format(" -> %s", kind)) != NULL;
    return count;
}

struct child *count_calls(const struct servant *servant, struct way way)
{
    return tracer_attach(servant->child, WORDS(COUNTING, "--link", usable_link(way)));
}

void assert_no_caveat(json_t *process)
{
    assert_count("missing", json_array_size(value_at(process, "missing")), 0);
}

struct script {
    const char *before, *after; /* the attach */
    uint64_t rounds;
};

static void check_exact(struct way way, struct script script)
{
    struct servant servant = servant_start(WORDS(servant_program()));

    order(&servant, script.before);
    struct child *tracer = count_calls(&servant, way);

    order(&servant, script.after);
    json_t *process = only_process(dismiss(&servant, tracer));

    assert_calls(process, "collect", script.rounds * ROUND);
    assert_no_caveat(process);
}

#define SCRIPT(...) ((struct script){__VA_ARGS__})

TEST_BOTH_LINKS(only_workers_collect, check_exact, SCRIPT("", "ttt", 3))
TEST_BOTH_LINKS(main_thread_exits_before_attach, check_exact, SCRIPT("cx", "ct", 2))
TEST_BOTH_LINKS(vfork_child_is_not_counted, check_exact, SCRIPT("", "cvc", 2))

static void check_forked_child(struct way way, const char *before)
{
    const char *program = servant_program();
    struct servant servant = servant_start(WORDS(program));
    int thread = *before ? order(&servant, before) : servant.child->pid;
    struct child *tracer = count_calls(&servant, way);
    int child = order(&servant, "cf");

    AWAIT(changed_bytes(child, program) == 0);
    cr_assert(changed_bytes(thread, program) > 0);
    order(&servant, "c");
    assert_calls(only_process(dismiss(&servant, tracer)), "collect", 2 * ROUND);
}

TEST_BOTH_LINKS(forked_child_is_not_counted_and_loses_its_breakpoints, check_forked_child, "")
TEST_BOTH_LINKS(fork_after_the_main_thread_exited_keeps_the_parents_probes, check_forked_child, "x")

static void check_exec(struct way way, const char *letters)
{
    struct servant servant = servant_start(GCTRACE(COUNTING, "--link", usable_link(way), "-o",
                                                   scratch_path("out"), "--", servant_program()));

    order(&servant, format("c%scc", letters));
    assert_status(child_finish(servant.child), 0);
    json_t *images = value_at(parse_json(read_text(scratch_path("out"))), "processes");

    assert_count("images", json_array_size(images), 2);
    assert_calls(json_array_get(images, 0), "collect", ROUND);
    assert_calls(json_array_get(images, 1), "collect", 2 * ROUND);
    assert_no_caveat(json_array_get(images, 1));
}

TEST_BOTH_LINKS(exec_starts_a_new_count, check_exec, "e")
TEST_BOTH_LINKS(exec_by_a_worker_starts_a_new_count, check_exec, "E")
TEST_BOTH_LINKS(exec_after_the_main_thread_exited_starts_a_new_count, check_exec, "xe")

/* The tracer is frozen meanwhile, so it is sure to come too late. */
static void check_too_late(const char *letters, const char *subject)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = tracer_attach(servant.child, WORDS(COUNTING, "--follow"));

    child_signal(tracer, SIGSTOP);
    order(&servant, letters);
    assert_status(child_finish(servant.child), 0);
    child_signal(tracer, SIGCONT);
    json_t *caveat = named_row(only_process(tracer_recording(tracer)), "missing", subject);

    assert_contains(string_at(caveat, "reason"), "may not have been probed");
}

Test(targets, child_that_ends_before_it_is_probed_is_reported)
{
    check_too_late("cq", "a child");
}

Test(targets, program_that_ends_before_it_is_probed_is_reported)
{
    check_too_late("cec", "the next program");
}

static uint64_t images_so_far(const char *file)
{
    return access(file, R_OK) ? 0
                              : json_array_size(value_at(parse_json(read_text(file)), "processes"));
}

static void check_running_exec(struct way way, const char *letters)
{
    const char *file = scratch_path("recording.json");
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = tracer_attach(
        servant.child, WORDS(COUNTING, "--link", usable_link(way), "-i", "100ms", "-o", file));

    order(&servant, letters);
    AWAIT(images_so_far(file) == 2);
    order(&servant, "cc");
    assert_status(child_finish(servant.child), 0);
    assert_status(child_wait(tracer), 0);
    json_t *image = json_array_get(value_at(parse_json(read_text(file)), "processes"), 1);

    assert_calls(image, "collect", 2 * ROUND);
    assert_contains(string_at(named_row(image, "missing", "the start"), "reason"), "an exec");
}

TEST_BOTH_LINKS(exec_by_a_worker_after_attach_is_followed_and_marked, check_running_exec, "cE")

static void check_shared_library(struct way way, const char *function)
{
    struct servant one = servant_start(WORDS(servant_program(), servant_library()));
    struct servant two = servant_start(WORDS(servant_program(), servant_library()));

    order(&one, "l");
    order(&two, "l");
    struct child *tracer = tracer_attach(
        one.child, WORDS("-p", format("%d", two.child->pid), "--phase", function, "-f", "json",
                         "--max-overhead", "none", "--link", usable_link(way)));

    order(&one, "c");
    order(&two, "c");
    assert_status(child_finish(one.child), 0);
    order(&two, "cc");
    json_t *processes = value_at(dismiss(&two, tracer), "processes");

    assert_calls(json_array_get(processes, 0), function, ROUND);
    assert_calls(json_array_get(processes, 1), function, 3 * ROUND);
}

TEST_BOTH_LINKS(two_targets_share_a_library, check_shared_library, "late_collect")

static void check_two_tracers(struct way way, const char *before)
{
    struct servant servant = servant_start(WORDS(servant_program()));

    order(&servant, before);
    struct child *staying = count_calls(&servant, way), *leaving = count_calls(&servant, BY_ATTACH);

    order(&servant, "c");
    child_signal(leaving, SIGINT);
    assert_calls(only_process(tracer_recording(leaving)), "collect", ROUND);
    order(&servant, "c");
    assert_calls(only_process(dismiss(&servant, staying)), "collect", 2 * ROUND);
}

TEST_BOTH_LINKS(two_tracers_share_a_target, check_two_tracers, "")
TEST_BOTH_LINKS(two_tracers_share_a_target_with_no_main_thread, check_two_tracers, "x")

static void check_late_runtime(struct way way, words options)
{
    const char *profile =
        scratch_write("late.yaml", "name: late\ndetect: [{symbol: late_version}]\nprobes:\n"
                                   "  - {phase: late_collect, role: pause, collection: true}\n");
    struct servant servant = servant_start(WORDS(servant_program(), servant_library()));
    struct child *tracer =
        child_start(words_join(GCTRACE("-p", format("%d", servant.child->pid), "--profile", profile,
                                       "-f", "json", "--link", usable_link(way)),
                               options));

    child_await_line(tracer, tracer->err, "Waiting for", 1);
    order(&servant, "l");
    child_await_line(tracer, tracer->err, "Tracing", 1);
    order(&servant, "c");
    assert_count("collections",
                 number_at(only_process(dismiss(&servant, tracer)), "collections.total"), ROUND);
}

TEST_BOTH_LINKS(named_runtime_is_waited_for, check_late_runtime, WORDS("--runtime", "late"))
TEST_ONE_WAY(targets, follow_waits_for_a_runtime, check_late_runtime, false, NULL,
             WORDS("--follow"))

Test(targets, phase_in_a_library_loaded_later_is_picked_up_and_marked)
{
    const char *library = servant_library();
    struct servant servant = servant_start(WORDS(servant_program(), library));
    struct child *tracer = tracer_attach(servant.child, WORDS(COUNTING, "--phase", "late_collect"));

    order(&servant, "cl");
    AWAIT(changed_bytes(servant.child->pid, library) > 0);
    tracer_await_sleep(tracer, IN_EVENT_LOOP);
    order(&servant, "c");
    json_t *process = only_process(dismiss(&servant, tracer));

    assert_calls(process, "collect", 2 * ROUND);
    assert_calls(process, "late_collect", ROUND);
    assert_contains(string_at(named_row(process, "missing", text_basename(library)), "reason"),
                    "loaded during the trace");
}
