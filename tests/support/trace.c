#include "support/trace.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"

const char *gctrace_path(void)
{
    const char *path = getenv("GCTRACE");

    return path ? path : "build/gctrace";
}

struct child *workload_start(words command)
{
    struct child *workload = child_start(command);

    child_await_line(workload, workload->out, "ready", 1);
    return workload;
}

json_t *workload_work(struct child *workload, unsigned nth)
{
    child_nudge(workload);
    return parse_json(child_await_line(workload, workload->out, "{", nth));
}

struct child *tracer_attach(const struct child *workload, words options)
{
    struct child *tracer =
        child_start(words_join(GCTRACE("-p", format("%d", workload->pid)), options));

    child_await_line(tracer, tracer->err, "Tracing", 1);
    return tracer;
}

/* The event loop sleeps in epoll, and only the wait for a sandbox's answer sleeps in poll(). */
static bool is_asleep(const struct child *tracer, enum tracer_sleep wanted)
{
    const char *where = read_text(format("/proc/%d/wchan", tracer->pid));
    bool in_loop = text_starts(where, "ep_") || strstr(where, "epoll");

    return strstr(where, "poll") && in_loop == (wanted == IN_EVENT_LOOP);
}

void tracer_await_sleep(const struct child *tracer, enum tracer_sleep wanted)
{
    AWAIT(is_asleep(tracer, wanted));
}

json_t *tracer_recording(struct child *tracer)
{
    struct outcome outcome = child_wait(tracer);

    assert_status(outcome, 0);
    return parse_json(outcome.out);
}

/* Multi links came in 6.6, but filtered by thread instead of process until 6.10. */
const char *usable_link(struct way way)
{
    struct utsname system;

    cr_assert(uname(&system) == 0);
    if (text_equal(way.link, "multi") && strverscmp(system.release, "6.10") < 0) {
        cr_log_warn("%s/%s is skipped: multi links need Linux 6.10, and this is %s",
                    criterion_current_suite->name, criterion_current_test->name, system.release);
        cr_skip_test("no multi links");
    }
    return way.link ? way.link : "auto";
}

struct trace trace_workload(struct way way, words options, words command)
{
    struct trace trace = {.way = way, .file = scratch_path("recording.json")};
    struct child *workload, *tracer;

    options = words_join(
        options, WORDS("--max-overhead", "none", "-o", trace.file, "--link", usable_link(way)));
    if (way.launch) {
        words before_command = words_join(WORDS(gctrace_path()), words_join(options, WORDS("--")));

        tracer = workload = workload_start(words_join(before_command, command));
    } else {
        workload = workload_start(command);
        tracer = tracer_attach(workload, options);
    }
    trace.oracle = workload_work(workload, 1);
    struct outcome outcome = child_finish(workload);

    assert_status(outcome, 0);
    trace.out = outcome.out;
    trace.err = outcome.err;
    assert_status(child_wait(tracer), 0);
    trace.process = only_process(parse_json(read_text(trace.file)));
    return trace;
}

struct trace trace_within(const char *percent, words options, words command)
{
    struct trace trace = {.file = scratch_path("recording.json")};
    struct child *workload = workload_start(command);
    struct child *tracer = tracer_attach(
        workload, words_join(options, WORDS("--max-overhead", percent, "-o", trace.file)));

    trace.oracle = workload_work(workload, 1);
    child_signal(tracer, SIGINT);
    assert_status(child_wait(tracer), 0);
    assert_status(child_finish(workload), 0);
    trace.process = only_process(parse_json(read_text(trace.file)));
    return trace;
}

json_t *list_sites(words arguments)
{
    return parse_json(run_ok(words_join(GCTRACE("list", "-f", "json"), arguments)));
}

/* The kinds of the collections before the workload was ready are not known. */
static void assert_kinds(json_t *process, json_t *by_kind, uint64_t unknown)
{
    json_t *count;
    const char *kind;

    json_object_foreach(by_kind, kind, count) {
        json_int_t least = json_integer_value(count), most = least + (json_int_t)unknown;
        json_int_t got = (json_int_t)collections_of_kind(process, kind);

        cr_assert(least <= got && got <= most, "%s collections: got %lld, expected %lld to %lld",
                  kind, got, least, most);
    }
}

void assert_agrees_with_runtime(struct trace trace, const char *runtime, const char *root)
{
    uint64_t before = trace.way.launch ? number_at(trace.oracle, "before") : 0;
    uint64_t collections = before + number_at(trace.oracle, "collections");

    cr_assert_str_eq(string_at(trace.process, "runtime"), runtime);
    assert_count("collections", number_at(trace.process, "collections.total"), collections);
    assert_count(root, phase_sum(trace.process, root, "count"), collections);
    assert_kinds(trace.process, value_at(trace.oracle, "by_kind"), before);
    uint64_t expected_ns = number_at(trace.oracle, "total_ns");
    if (trace.way.launch && json_object_get(trace.oracle, "before_ns"))
        expected_ns += number_at(trace.oracle, "before_ns");
    assert_near(root, phase_clocked_ns(trace.process, root), expected_ns, 0.10, 0);
    assert_nothing_lost(trace.process);
}

const char *system_python_release(void)
{
    return run_ok(WORDS("/usr/bin/python3", "-c",
                        "import sys; print('%d.%d' % sys.version_info[:2], end='')"));
}

words unpacked_command(const char *folder, const char *program)
{
    const char *libraries = cached(format("%s/usr/lib/x86_64-linux-gnu", folder));

    return words_join(NULL, WORDS(format("%s/ld-linux-x86-64.so.2", libraries), "--library-path",
                                  libraries, cached(format("%s/usr/bin/%s", folder, program))));
}
