/* A zero or a low figure says whether it is the truth. */
#include <string.h>

#include "support/serve.h"
#include "support/toy.h"

SUITE(all_clear);

#define COLLECT \
    "  - {phase: collect, role: pause, collection: true, find: [{function: toy_collect}]"

static struct trace trace_toy(const char *probes)
{
    return trace_workload(BY_ATTACH, WORDS("--profile", toy_profile(probes)), WORDS(TOY("-O2")));
}

static const char *rendered(struct trace trace, const char *name)
{
    return run_ok(GCTRACE("report", "-f", name, trace.file));
}

Test(all_clear, a_true_zero_says_for_how_long_the_probes_were_in_place)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    const char *table = run_ok(GCTRACE(TOY_PROFILE, "-d", "0.2", "-p", format("%d", toy->pid)));

    assert_contains(table, "none seen in ");
    assert_contains(table, "s, with the probes in place");
    assert_lacks(table, "Warning");
}

Test(all_clear, a_phase_that_did_not_run_is_no_fault)
{
    struct trace trace =
        trace_toy(COLLECT ", inside: [{phase: rare, find: [{function: toy_version}]}]}\n");

    assert_count("missing", json_array_size(value_at(trace.process, "missing")), 0);
    cr_assert_str_eq(string_at(json_array_get(value_at(trace.process, "not_run"), 0), "path"),
                     "collect/rare");
    assert_contains(rendered(trace, "table"), "Did not run");
}

Test(all_clear, a_count_that_lacks_a_site_is_a_lower_bound)
{
    struct trace trace =
        trace_toy(COLLECT "}\n  - {collection: other, find: [{function: gone}]}\n");

    cr_assert(json_is_true(value_at(trace.process, "collections_lower_bound")));
    cr_assert(!json_is_true(json_object_get(trace.process, "pauses_lower_bound")));
    for (words name = WORDS("table", "html"); *name; name++)
        assert_contains(rendered(trace, *name), "at least 10");
    cr_assert_eq(samples_sum(rendered(trace, "prometheus"), "gctrace_lower_bound",
                             WORDS("of=\"collections\"")),
                 1);
}

Test(all_clear, a_count_that_lacks_every_site_is_no_zero)
{
    struct trace trace =
        trace_toy("  - {phase: collect, role: pause, find: [{function: toy_mark}]}\n"
                  "  - {collection: cycle, find: [{function: gone}]}\n");

    cr_assert(json_is_null(value_at(trace.process, "collections")));
    assert_count("series",
                 samples_count(rendered(trace, "prometheus"), "gctrace_collections_total", NULL),
                 0);
}

static void check_imbalance(const char *pauses_in, const char *collects_in, const char *warning)
{
    struct trace trace = trace_toy(format("  - {phase: stop, role: pause, find: [{function: %s}]}\n"
                                          "  - {collection: cycle, find: [{function: %s}]}\n",
                                          pauses_in, collects_in));

    for (words name = WORDS("table", "html", "json"); *name; name++)
        assert_contains(rendered(trace, *name), warning);
}

Test(all_clear, pauses_without_a_collection_raise_a_warning)
{
    check_imbalance("toy_collect", "toy_version", "there were pauses but no collection");
}

Test(all_clear, collections_without_a_pause_raise_a_warning)
{
    check_imbalance("toy_version", "toy_collect", "there were collections but no pause");
}

/* Each round ends in toy_descend(), so the note comes before the second round's ten collections. */
Test(all_clear, a_top_level_note_labels_only_the_next_collection)
{
    const char *profile = toy_profile(
        COLLECT "}\n  - {note: asked, find: [{function: toy_descend, cause: explicit}]}\n");
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *tracer = tracer_attach(toy, WORDS("--profile", profile, "-f", "json"));

    workload_work(toy, 1);
    workload_work(toy, 2);
    child_finish(toy);
    json_t *causes = value_at(only_process(tracer_recording(tracer)), "collections.by_cause");

    assert_count("explicit", number_at(causes, "explicit"), 1);
    assert_count("unknown", number_at(causes, "unknown"), 19);
}

Test(all_clear, a_misspelt_routine_is_an_error_with_its_line)
{
    const char *profile =
        toy_profile(COLLECT "}\n  - {routine: alocate, mode: alloc, find: [{function: note}]}\n");
    struct outcome listed = run(GCTRACE("list", "--profile", profile, TOY("-O2")));

    assert_status(listed, 1);
    assert_contains(listed.err, ":5: --alloc has no routine \"alocate\"");
    assert_contains(listed.err, "allocate");
}

/* With each limit, the trace is whole or the error names what ran out. Both must happen. */
static void check_shortage(const char *option, unsigned from, unsigned step, const char *cause)
{
    struct child *python =
        workload_start(WORDS("/usr/bin/python3", "-B", "tests/fixtures/cpython_stuck.py"));

    for (unsigned limit = from, refusals = 0;; limit += step, refusals++) {
        struct outcome outcome =
            run(words_join(WORDS("prlimit", format("--%s=%u", option, limit)),
                           GCTRACE("-f", "json", "-d", "0.01", "-p", format("%d", python->pid))));

        if (outcome.status == 0) {
            json_t *missing = value_at(only_process(parse_json(outcome.out)), "missing");

            cr_assert_eq(json_array_size(missing), 0, "with %u: %s", limit, outcome.out);
            cr_assert_gt(refusals, 3);
            return;
        }
        cr_assert(strstr(outcome.err, cause), "with %u: %s", limit, outcome.err);
        cr_assert_lt(refusals, 200);
    }
}

Test(all_clear, too_few_descriptors_are_named_as_the_cause)
{
    check_shortage("nofile", 4, 1, "ulimit -n");
}

Test(all_clear, too_little_memory_is_named_as_the_cause)
{
    check_shortage("as", 24 << 20, 2 << 20, "ulimit -v");
}
