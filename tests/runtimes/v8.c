#include <stdlib.h>
#include <string.h>

#include "support/trace.h"

SUITE(v8);

#define NODE_20 cached("node20/bin/node")
#define NODE_24 cached("node24/bin/node")
#define SCRIPT "--expose-gc", "tests/fixtures/v8_churn.js"

struct logged_trace {
    json_t *process;
    const char *log; /* what V8 wrote while it was traced */
};

static struct logged_trace trace_node(struct way way, words command)
{
    const char *file = scratch_path("recording.json");
    words options = WORDS("--max-overhead", "none", "-o", file, "--link", usable_link(way));
    words launcher = words_join(WORDS(gctrace_path()), words_join(options, WORDS("--")));
    struct child *node = workload_start(way.launch ? words_join(launcher, command) : command);
    struct child *tracer = way.launch ? node : tracer_attach(node, options);

    workload_work(node, 1);
    struct outcome outcome = child_finish(node);

    assert_status(outcome, 0);
    assert_status(child_wait(tracer), 0);
    json_t *process = only_process(parse_json(read_text(file)));

    cr_assert_str_eq(string_at(process, "runtime"), "v8");
    assert_nothing_lost(process);
    return (struct logged_trace){process,
                                 way.launch ? outcome.out : strstr(outcome.out, "\nready\n")};
}

/* The numbers that follow a text in the log. */
struct figures {
    uint64_t count;
    double sum, last;
};

static struct figures figures_after(const char *log, const char *text)
{
    struct figures figures = {0};

    for (const char *at = log; (at = strstr(at, text)); at++) {
        figures.last = strtod(at + strlen(text), NULL);
        figures.sum += figures.last;
        figures.count++;
    }
    cr_assert(figures.count > 0, "V8's log has no \"%s\"", text);
    return figures;
}

static void check_phases(struct logged_trace trace)
{
    /* The log rounds each figure: `clear` to 1 ms, and the others to 0.1 ms or less. */
    static const struct {
        const char *phase, *logged;
        uint64_t rounding_ns;
    } rows[] = {
        {"collect", "pause=", 100000},
        {"collect/scavenge", " scavenge=", 100000},
        {"collect/mark_compact/mark", " mark=", 100000},
        {"collect/mark_compact/clear", " clear=", 500000},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct figures logged = figures_after(trace.log, rows[i].logged);

        assert_count(rows[i].phase, phase_sum(trace.process, rows[i].phase, "count"), logged.count);
        assert_near(rows[i].phase, phase_clocked_ns(trace.process, rows[i].phase),
                    (uint64_t)(logged.sum * 1e6), 0.10, logged.count * rows[i].rounding_ns);
    }
}

static uint64_t logged_ns(struct logged_trace trace, const char *text)
{
    return (uint64_t)(figures_after(trace.log, text).sum * 1e6);
}

/*
 * V8 books parts of Finish() as sweeping and evacuation, so it has no figures for the same spans.
 * Each must lie between the figures of what it contains and of what contains it. A worker can take
 * the CPU between our probe and V8's clock, so with workers only the rest of the pause is sure to
 * contain a phase.
 */
static void check_last_phases(struct logged_trace trace, bool has_workers)
{
    uint64_t rest_ns =
        logged_ns(trace, "pause=") - logged_ns(trace, " scavenge=") - logged_ns(trace, " mark=");
    const struct {
        const char *phase;
        uint64_t least_ns, most_ns;
        unsigned figures; /* in the least, each of which can be rounded up by 50 us */
    } rows[] = {
        {"/sweep", logged_ns(trace, " sweep.old="), logged_ns(trace, " sweep="), 1},
        {"/evacuate",
         logged_ns(trace, " evacuate.copy=") + logged_ns(trace, " evacuate.update_pointers="),
         logged_ns(trace, " evacuate="), 2},
        {"/finish", logged_ns(trace, " finish="), rest_ns, 1},
    };
    uint64_t majors = figures_after(trace.log, " gc=mc ").count, rounding_ns = majors * 100000;

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        uint64_t least_ns = rows[i].least_ns * 9 / 10, excess_ns = majors * rows[i].figures * 50000;

        assert_count(rows[i].phase, phase_sum(trace.process, rows[i].phase, "count"), majors);
        cr_assert(least_ns > excess_ns, "%s is too brief to bound", rows[i].phase);
        assert_between(rows[i].phase, phase_clocked_ns(trace.process, rows[i].phase),
                       least_ns - excess_ns,
                       (has_workers ? rest_ns : rows[i].most_ns) * 11 / 10 + rounding_ns);
    }
}

static void check_collections(struct way way, const char *node, const char *workers)
{
    struct logged_trace trace =
        trace_node(way, WORDS(node, "--trace-gc-nvp", SCRIPT, workers, "pages"));
    struct figures pauses = figures_after(trace.log, "pause=");

    assert_count("minor", number_at(trace.process, "collections.by_kind.minor"),
                 figures_after(trace.log, " gc=s ").count);
    assert_count("major", number_at(trace.process, "collections.by_kind.major"),
                 figures_after(trace.log, " gc=mc ").count);
    assert_count("pauses", number_at(trace.process, "pauses.count"), pauses.count);
    assert_near("pauses", pauses_clocked_ns(trace.process), (uint64_t)(pauses.sum * 1e6), 0.10, 0);
    check_phases(trace);
    check_last_phases(trace, strcmp(workers, "0") != 0);
}

TEST_EVERY_WAY(v8, node20_agrees_with_trace_gc, check_collections, NODE_20, "0")
TEST_EVERY_WAY(v8, node24_agrees_with_trace_gc, check_collections, NODE_24, "0")

/* How a release's log gives a pause's time, and marks each kind. */
struct wording {
    const char *pause, *minor, *major;
};

#define OLD_LOG ((struct wording){"pause=", " gc=s ", " gc=ms "})
#define JSON_LOG ((struct wording){"\"pause\":", "\"gc\":\"s\"", "\"gc\":\"mc\""})

static json_t *check_totals(words command, struct wording wording)
{
    struct logged_trace trace = trace_node(BY_ATTACH, command);
    struct figures pauses = figures_after(trace.log, wording.pause);

    assert_count("minor", number_at(trace.process, "collections.by_kind.minor"),
                 figures_after(trace.log, wording.minor).count);
    assert_count("major", number_at(trace.process, "collections.by_kind.major"),
                 figures_after(trace.log, wording.major).count);
    assert_count("pauses", number_at(trace.process, "pauses.count"), pauses.count);
    assert_near("pauses", pauses_clocked_ns(trace.process), (uint64_t)(pauses.sum * 1e6), 0.10, 0);
    return trace.process;
}

static void check_older(const char *node)
{
    json_t *process = check_totals(WORDS(node, "--trace-gc-nvp", SCRIPT, "0"), OLD_LOG);

    assert_count("sweeps", phase_sum(process, "/sweep", "count"),
                 number_at(process, "collections.by_kind.major"));
    assert_count("missing sites", json_array_size(value_at(process, "missing")), 0);
}

Test(v8, node16_agrees_with_trace_gc)
{
    check_older(cached("node16/bin/node"));
}

Test(v8, node18_agrees_with_trace_gc)
{
    check_older(cached("node18/bin/node"));
}

Test(v8, debian_node18_agrees_with_trace_gc)
{
    /* It looks for its built-in modules at a fixed path, so on another system they are laid over.
     */
    const char *root = cached("debian12-node");
    const char *script =
        "[ \"$0\" -ef / ] || mount -t overlay none -o \"lowerdir=$0/usr/share:/usr/share\" "
        "/usr/share &&"
        "LD_LIBRARY_PATH=$0/usr/lib/x86_64-linux-gnu exec \"$0/usr/bin/node\" \"$@\"";

    check_totals(
        WORDS("unshare", "--mount", "sh", "-c", script, root, "--trace-gc-nvp", SCRIPT, "0"),
        OLD_LOG);
}

Test(v8, stripped_deno_agrees_with_trace_gc)
{
    const char *script = scratch_copy("tests/fixtures/v8_churn.js", "churn.cjs");

    check_totals(WORDS("env", "DENO_NO_UPDATE_CHECK=1", format("DENO_DIR=%s", scratch_path("deno")),
                       "stdbuf", "-oL", cached("deno/bin/deno"), "run", "--allow-all",
                       "--v8-flags=--trace-gc-nvp,--expose-gc", script, "0"),
                 JSON_LOG);
}

/* It exports some of V8's names, for Node's add-ons, but its collector is JavaScriptCore's. */
Test(v8, bun_is_not_taken_for_v8)
{
    const char *bun = cached("bun/bin/bun");
    struct outcome outcome = run(GCTRACE("list", bun));

    assert_contains(run_ok(WORDS("nm", "--dynamic", "--demangle", bun)), "v8::Isolate::");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "no known runtime");
}

Test(v8, node20_workers_agree_with_trace_gc)
{
    check_collections(BY_ATTACH, NODE_20, "2");
}

Test(v8, node24_workers_agree_with_trace_gc)
{
    check_collections(BY_ATTACH, NODE_24, "2");
}

static void check_marking(const char *node)
{
    struct logged_trace trace = trace_node(BY_ATTACH, WORDS(node, "--trace-gc-nvp", SCRIPT, "0"));
    struct figures background = figures_after(trace.log, " background.mark=");

    assert_count("steps", phase_sum(trace.process, "incremental_step", "count"),
                 (uint64_t)figures_after(trace.log, " incremental_steps_count=").sum);
    assert_near("concurrent_mark", phase_clocked_ns(trace.process, "concurrent_mark"),
                (uint64_t)(background.sum * 1e6), 0.10, 0);
}

Test(v8, node20_marking_outside_pauses_agrees_with_trace_gc)
{
    check_marking(NODE_20);
}

Test(v8, node24_marking_outside_pauses_agrees_with_trace_gc)
{
    check_marking(NODE_24);
}

static void check_causes(const char *node)
{
    struct logged_trace trace = trace_node(BY_ATTACH, WORDS(node, "--trace-gc", SCRIPT, "0"));
    json_t *causes = value_at(trace.process, "collections.by_cause"), *count;
    const char *cause;
    uint64_t named = 0;

    json_object_foreach(causes, cause, count) {
        uint64_t logged = figures_after(trace.log, format(") %s;", cause)).count;

        assert_count(cause, (uint64_t)json_integer_value(count), logged);
        named += logged;
    }
    assert_count("with a cause", named, figures_after(trace.log, "average mu").count);
}

Test(v8, node20_causes_equal_trace_gc)
{
    check_causes(NODE_20);
}

Test(v8, node24_causes_equal_trace_gc)
{
    check_causes(NODE_24);
}

static void check_heap(const char *node, const char *before, const char *after)
{
    struct logged_trace trace = trace_node(BY_ATTACH, WORDS(node, "--trace-gc-nvp", SCRIPT, "0"));

    assert_count(before,
                 number_at(named_row(trace.process, "gauges", "heap_before_bytes"), "value"),
                 (uint64_t)figures_after(trace.log, before).last);
    assert_count(after, number_at(named_row(trace.process, "gauges", "heap_after_bytes"), "value"),
                 (uint64_t)figures_after(trace.log, after).last);
}

Test(v8, node20_heap_sizes_equal_trace_gc)
{
    check_heap(NODE_20, " total_size_before=", " total_size_after=");
}

Test(v8, node24_heap_sizes_equal_trace_gc)
{
    check_heap(NODE_24, " start_object_size=", " end_object_size=");
}

/* The workload is nearly always collecting, so that is when the probes go live. */
Test(v8, attaching_while_it_collects_gives_no_half_span)
{
    struct child *node = workload_start(WORDS(NODE_24, "--trace-gc-nvp", SCRIPT, "busy"));
    struct child *tracer = tracer_attach(node, WORDS("--max-overhead", "none", "-f", "json"));

    child_nudge(node);
    struct outcome outcome = child_wait(node);
    json_t *process = only_process(tracer_recording(tracer));
    uint64_t collections = number_at(process, "collections.by_kind.major");

    assert_status(outcome, 0);
    for (words name = WORDS("/mark", "/clear", "/sweep", "/evacuate", "/finish"); *name; name++)
        assert_count(*name, phase_sum(process, *name, "count"), collections);

    /* Those that were traced are the last in the log. */
    const char *traced = outcome.out;
    uint64_t pauses = number_at(process, "pauses.count");

    while (figures_after(traced, "pause=").count > pauses)
        traced = strstr(traced, "pause=") + 1;
    assert_near("pauses", pauses_clocked_ns(process),
                (uint64_t)(figures_after(traced, "pause=").sum * 1e6), 0.10, 0);
}
