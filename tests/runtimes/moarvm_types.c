#include <signal.h>
#include <string.h>

#include "support/trace.h"

SUITE(moarvm_types);

/* Traces from "ready" to "done", after which the workload waits. */
static json_t *trace_until_done(struct child *raku, const char *option)
{
    struct child *tracer =
        tracer_attach(raku, WORDS("-f", "json", "--max-overhead", "none", option));
    child_nudge(raku);
    child_await_line(raku, raku->out, "done", 1);
    child_signal(tracer, SIGINT);
    return only_process(tracer_recording(tracer));
}

static uint64_t of_type(json_t *process, const char *type, const char *field)
{
    return number_at(named_row(process, "types", type), field);
}

Test(moarvm_types, objects_by_type_equal_the_profilers)
{
    static const char *const fields[][2] = {
        {"freed_young", "nursery_fresh"}, {"freed_aged", "nursery_seen"}, {"freed_old", "gen2"}};
    /* Even untraced, MoarVM can crash if its profiler starts while the specializer is at work. */
    struct child *raku = workload_start(
        WORDS("env", "MVM_SPESH_DISABLE=1", "raku", "tests/fixtures/moarvm_types.raku"));
    json_t *process = trace_until_done(raku, "--types");
    json_t *profile = workload_work(raku, 1);
    assert_nothing_lost(process);

    for (words type = WORDS("Young", "Aged", "Old"); *type; type++)
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            assert_count(format("%s of %s", fields[i][0], *type),
                         of_type(process, *type, fields[i][0]),
                         number_at(profile, format("freed.%s.%s", *type, fields[i][1])));
    /* Sums, because the profiler's names are the language's and ours are the VM's. */
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t ours = 0, theirs = 0;
        size_t index;
        const char *name;
        json_t *row;
        json_array_foreach(value_at(process, "types"), index, row)
            ours += number_at(row, fields[i][0]);
        json_object_foreach(value_at(profile, "freed"), name, row)
            theirs += number_at(row, fields[i][1]);
        cr_assert_gt(theirs, 0);
        assert_count(fields[i][0], ours, theirs);
    }

    uint64_t kept = number_at(profile, "kept");
    assert_count("promoted", of_type(process, "Kept", "promoted"), kept);
    assert_count("promoted bytes", of_type(process, "Kept", "promoted_bytes"),
                 kept * number_at(profile, "size.Kept"));
    assert_count("promoted, then freed", of_type(process, "Old", "promoted"),
                 number_at(profile, "freed.Old.gen2"));
    cr_assert_gt(number_at(process, "distorted.collections"), 0);
}

static void check_names(struct way way, const char *script)
{
    struct trace trace = trace_workload(way, WORDS("--types"), WORDS("raku", script));
    char cut[124] = {0};
    memset(cut, 'x', sizeof(cut) - 1);
    for (words name = WORDS("evil\033[2J\n\"", cut); *name; name++)
        assert_count("freed", of_type(trace.process, *name, "freed_young"), 100);

    const char *table = run_ok(GCTRACE("report", trace.file));
    assert_lacks(table, "\033[2J");
}

TEST_EVERY_WAY(moarvm_types, odd_names_outlive_the_vm, check_names,
               "tests/fixtures/moarvm_names.raku")

Test(moarvm_types, an_unknown_layout_is_refused_and_collections_still_count)
{
    const char *vm = compile_fixture("moarvm_other_layout.c", WORDS("gcc", "-O2"));
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--types"), WORDS(vm));

    const char *reason = string_at(named_row(trace.process, "missing", "--types"), "reason");
    assert_contains(reason, "layout is unknown");
    assert_contains(reason, "nursery_fromspace");
    assert_count("types", json_array_size(value_at(trace.process, "types")), 0);
    assert_count("collections", number_at(trace.process, "collections.total"), 1);
}

static uint64_t count_with(const char *counter, const char *objects, const char *frames)
{
    /* Without the specializer, no frame is inlined and no other thread allocates. */
    struct child *raku =
        workload_start(WORDS("env", "MVM_SPESH_DISABLE=1", "raku",
                             "tests/fixtures/moarvm_marking.raku", objects, frames));
    return number_at(named_row(trace_until_done(raku, "--count"), "counters", counter), "count");
}

Test(moarvm_types, each_live_object_is_marked_once)
{
    uint64_t few = count_with("mark_collectable", "1000", "10");
    assert_count("more marks", count_with("mark_collectable", "6000", "10") - few, 5000);
}

Test(moarvm_types, each_frame_on_the_stack_is_counted_once)
{
    uint64_t few = count_with("call_frames", "1000", "100");
    assert_count("more frames", count_with("call_frames", "1000", "400") - few, 300);
}
