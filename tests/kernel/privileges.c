#include <ctype.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/targets.h"

SUITE(privileges);

enum {
    OWN = 61184,
    ANOTHERS = 61185
}; /* user ids; gctrace runs as the first */
enum library {
    READABLE,
    PRIVATE,
    DELETED
};

#define MULTI "CAP_BPF", "CAP_PERFMON"
#define PERF "CAP_SYS_ADMIN"

/* A copy that every user can reach. */
static const char *publish(const char *path, const char *name)
{
    const char *copy = scratch_copy(path, name);
    run_ok(WORDS("chmod", "a+x", scratch_path("."), scratch_path("..")));
    return copy;
}

/* The start of a command that runs with these capabilities, but for the one that is dropped. */
static words as_user(int user, words capabilities, const char *dropped)
{
    char *set = format("-all");
    for (; capabilities && *capabilities; capabilities++)
        if (*capabilities != dropped)
            set = format("%s,+%s", set, *capabilities + strlen("CAP_"));
    for (char *at = set; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return words_join(WORDS("setpriv", format("--reuid=%d", user), format("--regid=%d", user),
                            "--clear-groups", "--pdeathsig=keep"),
                      WORDS("--bounding-set", set, "--inh-caps", set, "--ambient-caps", set));
}

static words gctrace_with(words capabilities, const char *dropped, words arguments)
{
    words program = WORDS(publish(gctrace_path(), "gctrace"));
    return words_join(as_user(OWN, capabilities, dropped), words_join(program, arguments));
}

/* Where the dynamic loader finds it for the program. */
static const char *library_of(const char *program, const char *name)
{
    const char *listing = run_ok(WORDS("env", "LD_TRACE_LOADED_OBJECTS=1", program));
    const char *mark = format("%s => ", name);
    assert_contains(listing, mark);
    const char *path = strstr(listing, mark) + strlen(mark);
    return format("%.*s", (int)strcspn(path, " "), path);
}

/* Its runtime is in a library, because the program itself can be opened even when deleted. */
static struct child *start_boehm(int user, enum library state)
{
    const char *program =
        publish(compile_fixture("boehm_churn.c",
                                WORDS("gcc", "-O2", "-pthread", "-Wl,--no-as-needed", "-lgc")),
                "churn");
    const char *library = publish(library_of(program, "libgc.so.1"), "libgc.so.1");
    if (state == PRIVATE)
        cr_assert(chown(library, (uid_t)user, (gid_t)user) == 0 && chmod(library, 0700) == 0);
    struct child *workload = workload_start(
        words_join(as_user(user, NULL, NULL),
                   WORDS("env", format("LD_LIBRARY_PATH=%s", scratch_path(".")), program)));
    assert_contains(read_text(format("/proc/%d/maps", workload->pid)), library);
    if (state == DELETED)
        cr_assert(unlink(library) == 0);
    return workload;
}

/* Without any one of them it fails and names that one, and with all of them it counts exactly. */
static void check_least(const char *link, int user, enum library state, words capabilities)
{
    link = usable_link((struct way){.link = link});
    struct child *workload = start_boehm(user, state);
    words attach = WORDS("-p", format("%d", workload->pid), "--link", link, "-f", "json");
    for (words dropped = capabilities; *dropped; dropped++) {
        struct outcome outcome =
            run(gctrace_with(capabilities, *dropped, words_join(attach, WORDS("-d", "1ms"))));
        cr_assert(outcome.status == 1 && strstr(outcome.err, *dropped), "without %s: status %d: %s",
                  *dropped, outcome.status, outcome.err);
    }
    struct child *tracer = child_start(gctrace_with(capabilities, NULL, attach));
    child_await_line(tracer, tracer->err, "Tracing", 1);
    json_t *oracle = workload_work(workload, 1);
    assert_status(child_finish(workload), 0);
    assert_count("collections",
                 number_at(only_process(tracer_recording(tracer)), "collections.total"),
                 number_at(oracle, "collections"));
}

#define LEAST(name, link, user, state, ...)                 \
    Test(privileges, name)                                  \
    {                                                       \
        check_least(link, user, state, WORDS(__VA_ARGS__)); \
    }

LEAST(multi_links_need_bpf_and_perfmon, "multi", OWN, READABLE, MULTI)
LEAST(multi_links_to_another_user_add_ptrace, "multi", ANOTHERS, READABLE, MULTI, "CAP_SYS_PTRACE")
LEAST(multi_links_to_a_private_library_add_read_search, "multi", ANOTHERS, PRIVATE, MULTI,
      "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH")
LEAST(multi_links_to_a_deleted_library_add_checkpoint_restore, "multi", OWN, DELETED, MULTI,
      "CAP_CHECKPOINT_RESTORE")
LEAST(multi_links_to_anothers_deleted_library_add_all_three, "multi", ANOTHERS, DELETED, MULTI,
      "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH", "CAP_CHECKPOINT_RESTORE")
LEAST(perf_links_need_sys_admin, "perf", OWN, READABLE, PERF)
LEAST(perf_links_to_another_user_add_ptrace, "perf", ANOTHERS, READABLE, PERF, "CAP_SYS_PTRACE")
LEAST(perf_links_to_a_private_library_add_read_search, "perf", ANOTHERS, PRIVATE, PERF,
      "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH")
LEAST(perf_links_to_a_deleted_library_add_nothing, "perf", OWN, DELETED, PERF)
LEAST(perf_links_to_anothers_deleted_library_add_ptrace_and_read_search, "perf", ANOTHERS, DELETED,
      PERF, "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH")

Test(privileges, a_launched_command_is_traced_and_has_gctraces_capabilities)
{
    const char *script = "import gc, sys; gc.collect()\n"
                         "sys.stderr.write(open('/proc/self/status').read())";
    const char *link = usable_link((struct way){.link = "multi"});
    struct outcome outcome = run(gctrace_with(
        WORDS(MULTI), NULL, WORDS("--link", link, "--", "/usr/bin/python3", "-Ic", script)));
    assert_status(outcome, 0);
    assert_contains(outcome.err, "cpython, traced for");
    assert_contains(outcome.err,
                    format("CapEff:\t%016llx\n", 1ULL << CAP_BPF | 1ULL << CAP_PERFMON));
}

Test(privileges, multi_links_to_a_process_without_its_main_thread_add_sys_admin)
{
    const char *link = usable_link((struct way){.link = "multi"});
    struct servant servant = servant_start(
        words_join(as_user(OWN, NULL, NULL), WORDS(publish(servant_program(), "obeying"))));
    order(&servant, "x");
    words attach = WORDS("-p", format("%d", servant.child->pid), "--link", link, COUNTING);

    struct outcome refused = run(gctrace_with(WORDS(MULTI), NULL, attach));
    assert_status(refused, 1);
    assert_contains(refused.err, "CAP_SYS_ADMIN");

    struct child *tracer = child_start(gctrace_with(WORDS(MULTI, PERF), NULL, attach));
    child_await_line(tracer, tracer->err, "Tracing", 1);
    order(&servant, "c");
    assert_calls(only_process(dismiss(&servant, tracer)), "collect", ROUND);
}

static void check_names_what_is_missing(const char *link, words capabilities)
{
    words check = WORDS("check", "--link", usable_link((struct way){.link = link}));
    assert_contains(run_ok(gctrace_with(capabilities, NULL, check)), "no  CAP_SYS_PTRACE");
    for (words dropped = capabilities; *dropped; dropped++) {
        struct outcome outcome = run(gctrace_with(capabilities, *dropped, check));
        assert_status(outcome, 1);
        assert_contains(outcome.out, format("no  %s", *dropped));
        assert_contains(outcome.out, format("grant %s\n", *dropped));
    }
}

Test(privileges, check_names_what_multi_links_lack)
{
    check_names_what_is_missing("multi", WORDS(MULTI));
}

Test(privileges, check_names_what_perf_links_lack)
{
    check_names_what_is_missing("perf", WORDS(PERF));
}

Test(privileges, check_prints_the_cost_of_a_hit_and_lets_sys_admin_stand_in)
{
    const char *said = run_ok(gctrace_with(WORDS(PERF), NULL, WORDS("check")));
    const char *mark = "a hit costs ";
    assert_contains(said, "ok  CAP_BPF");
    assert_contains(said, mark);
    cr_assert(strtod(strstr(said, mark) + strlen(mark), NULL) > 0, "%s", said);
}

Test(privileges, check_fails_if_the_programs_load_but_its_probe_does_not_fire)
{
    words check = gctrace_with(WORDS(PERF), NULL, WORDS("check"));
    /* It cannot probe a file that it may only execute. */
    cr_assert(chmod(scratch_path("gctrace"), 0711) == 0);
    struct outcome outcome = run(check);
    assert_status(outcome, 1);
    assert_contains(outcome.out, "did not fire");
    assert_lacks(outcome.out, "a hit costs");
}
