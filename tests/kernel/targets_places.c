/* Namespaces, roots, and files that are no longer what their paths say. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/serve.h"
#include "targets.h"

static void assert_traceable(struct servant *servant, int pid, struct way way)
{
    struct child *tracer =
        tracer_attach(&(struct child){.pid = pid}, WORDS(COUNTING, "--link", usable_link(way)));

    order(servant, "ct");
    assert_calls(only_process(dismiss(servant, tracer)), "collect", 2 * ROUND);
}

static int only_child(int pid)
{
    return (int)strtol(run_ok(WORDS("pgrep", "-P", format("%d", pid))), NULL, 10);
}

static const char *new_folder(const char *name)
{
    const char *path = scratch_path(name);

    cr_assert(mkdir(path, 0700) == 0);
    return path;
}

#define IN_NAMESPACES "unshare", "--pid", "--mount-proc", "--kill-child"

static void check_namespaces(struct way way, const char *script)
{
    struct servant servant = servant_start(
        WORDS(IN_NAMESPACES, "sh", "-c", script, servant_program(), new_folder("private")));

    assert_traceable(&servant, only_child(servant.child->pid), way);
}

TEST_BOTH_LINKS(target_has_its_own_pids_and_a_file_that_only_it_sees, check_namespaces,
                "mount -t tmpfs none \"$1\" && cp \"$0\" \"$1/program\" && exec \"$1/program\"")

static void check_tracer_in_namespace(struct way way, const char *letters)
{
    const char *file = scratch_path("out");
    struct servant servant =
        servant_start(WORDS(IN_NAMESPACES, gctrace_path(), COUNTING, "--link", usable_link(way),
                            "-o", file, "--", servant_program()));

    order(&servant, letters);
    assert_status(child_finish(servant.child), 0);
    assert_calls(only_process(parse_json(read_text(file))), "collect", 2 * ROUND);
}

TEST_BOTH_LINKS(tracer_is_in_a_pid_namespace, check_tracer_in_namespace, "cvt")

Test(targets, tracer_with_the_proc_of_another_namespace_says_so)
{
    struct outcome outcome = run(WORDS("unshare", "--pid", "--kill-child", gctrace_path(), COUNTING,
                                       "--", servant_program()));

    assert_status(outcome, 1);
    assert_contains(outcome.err, "/proc does not show gctrace's own pid namespace");
}

Test(targets, target_is_in_a_chroot_without_its_files)
{
    struct servant servant = servant_start(WORDS(servant_program(), new_folder("empty")));

    cr_assert_eq(order(&servant, "r"), 0);
    assert_traceable(&servant, servant.child->pid, BY_ATTACH);
}

/* The mount is in a namespace of this test's own, and goes with it. */
static const char *program_in_overlay(void)
{
    const char *lower = new_folder("lower"), *merged = new_folder("merged");
    const char *top = new_folder("top");

    scratch_copy(servant_program(), "lower/program");
    cr_assert(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    cr_assert(mount("none", top, "tmpfs", 0, NULL) == 0);
    const char *layers = format("lowerdir=%s,upperdir=%s,workdir=%s", lower,
                                new_folder("top/upper"), new_folder("top/work"));

    cr_assert(mount("none", merged, "overlay", 0, layers) == 0, "cannot mount an overlay");
    return format("%s/program", merged);
}

static void check_overlay(struct way way, bool copy_up)
{
    const char *program = program_in_overlay();
    struct servant servant = servant_start(WORDS(program));
    struct child *tracer =
        tracer_attach(servant.child, WORDS(COUNTING, "--link", usable_link(way)));

    order(&servant, "c");
    cr_assert(!copy_up || chmod(program, 0700) == 0);
    order(&servant, "c");
    assert_calls(only_process(dismiss(&servant, tracer)), "collect", 2 * ROUND);
}

TEST_BOTH_LINKS(program_is_in_an_overlay, check_overlay, false)
TEST_BOTH_LINKS(copy_up_after_attach_changes_nothing, check_overlay, true)

static void check_copied_up(struct way way, const char *reason)
{
    const char *program = program_in_overlay();
    struct servant servant = servant_start(WORDS(program));

    cr_assert(chmod(program, 0700) == 0);
    struct outcome outcome =
        run(GCTRACE("-p", format("%d", servant.child->pid), COUNTING, "--link", usable_link(way)));

    assert_status(outcome, 1);
    assert_contains(outcome.err, reason);
    order(&servant, "c");
    assert_status(child_finish(servant.child), 0);
}

TEST_BOTH_LINKS(copy_up_before_attach_is_refused, check_copied_up, "overlay filesystem")

static void check_gone(struct way way, bool replaced)
{
    const char *program = scratch_copy(servant_program(), "program");
    struct servant servant = servant_start(WORDS(program));

    cr_assert(unlink(program) == 0);
    if (replaced)
        scratch_copy("/bin/true", "program");
    assert_traceable(&servant, servant.child->pid, way);
}

TEST_BOTH_LINKS(program_was_deleted, check_gone, false)
TEST_BOTH_LINKS(program_was_replaced, check_gone, true)

static void check_name(struct way way, const char *name)
{
    struct servant servant = servant_start(WORDS(scratch_copy(servant_program(), name)));

    order(&servant, "x");
    assert_traceable(&servant, servant.child->pid, way);
}

TEST_BOTH_LINKS(path_has_odd_characters, check_name, "a) Z 1\n\033[1m\xff:\"\\012%s (deleted)")

Test(targets, serve_carries_on_after_a_traced_file_is_truncated)
{
    const char *program = scratch_copy(servant_program(), "program");
    const char *library = scratch_copy(servant_library(), "library");
    struct servant first = servant_start(WORDS(program, library));

    order(&first, "l");
    struct server server = serve_start(WORDS("--phase", "late_collect", "--max-overhead", "none",
                                             "--match", format("^%s", program)));

    serve_await_sum(server, "gctrace_targets", NULL, 1);
    order(&first, "c");
    cr_assert(truncate(library, 100) == 0);
    serve_scrape(server);
    struct servant second = servant_start(WORDS(program, servant_library()));

    order(&second, "l");
    serve_await_sum(server, "gctrace_targets", NULL, 2);
    order(&second, "c");
    serve_await_sum(server, "gctrace_phase_duration_seconds_count", NULL, 2 * ROUND);
    serve_stop(server);
}
