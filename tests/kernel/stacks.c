#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "support/toy.h"

SUITE(stacks);

#define PROFILE "--profile", "tests/fixtures/triggers.yaml"
#define OPTIONS WORDS("--stacks", PROFILE)
#define BUILD(...) \
    compile_fixture("triggers.cc", WORDS("g++", "-O2", "-g", TOY_EXPORT, __VA_ARGS__))
#define PROGRAM BUILD("-fomit-frame-pointer")

static json_t *stack_at(json_t *process, size_t rank)
{
    json_t *stack = json_array_get(value_at(process, "stacks"), rank);

    cr_assert(stack, "there is no stack %zu", rank);
    return stack;
}

static const char *functions_of(json_t *stack)
{
    const char *text = "";
    size_t i;
    json_t *frame;

    json_array_foreach(value_at(stack, "frames"), i, frame)
        text = format("%s%s;", text, string_at(frame, "function"));
    return text;
}

static uint64_t sum_of(json_t *process, const char *field)
{
    uint64_t sum = 0;
    size_t i;
    json_t *stack;

    json_array_foreach(value_at(process, "stacks"), i, stack)
        sum += number_at(stack, field);
    return sum;
}

static void assert_frame(json_t *stack, size_t depth, const char *function, uint64_t line)
{
    json_t *frame = json_array_get(value_at(stack, "frames"), depth);

    cr_assert(frame, "the stack is only %s", functions_of(stack));
    cr_assert_str_eq(string_at(frame, "function"), function, "%s", functions_of(stack));
    cr_assert_str_eq(text_basename(string_at(frame, "file")), "triggers.cc");
    assert_count(function, number_at(frame, "line"), line);
}

static void assert_finds_triggers(json_t *process, json_t *oracle)
{
    bool seldom_first = number_at(stack_at(process, 0), "count") == 1;
    json_t *seldom = stack_at(process, !seldom_first), *often = stack_at(process, seldom_first);

    cr_assert(number_at(stack_at(process, 0), "pause_ns") >=
              number_at(stack_at(process, 1), "pause_ns"));
    assert_frame(seldom, 1, "compare_slowly", number_at(oracle, "seldom_line"));
    assert_contains(functions_of(seldom), ";work;main;");
    assert_lacks(functions_of(seldom), "[truncated]");
    assert_frame(often, 1, "shop::Basket<int>::grow", number_at(oracle, "inlined_line"));
    assert_frame(often, 2, "shop::Basket<int>::fill", number_at(oracle, "often_line"));
    assert_contains(functions_of(often), "::fill;work;main;");
    assert_count("pauses", sum_of(process, "count"), number_at(oracle, "pauses"));
    assert_count("pause time", sum_of(process, "pause_ns"), number_at(process, "pauses.total_ns"));
    assert_nothing_lost(process);
}

static void check_triggers(struct way way, const char *flag)
{
    struct trace trace = trace_workload(way, OPTIONS, WORDS(BUILD(flag)));

    assert_finds_triggers(trace.process, trace.oracle);
}

TEST_EVERY_WAY(stacks, finds_the_lines_that_trigger, check_triggers, "-fomit-frame-pointer")

Test(stacks, finds_them_in_a_program_at_a_fixed_address)
{
    check_triggers(BY_ATTACH, "-no-pie");
}

/* The tracer is stopped meanwhile, so it sees no stack until the program is gone. */
static struct trace trace_unattended(const char *how)
{
    const char *copy = scratch_copy(PROGRAM, "gone");
    struct child *workload = workload_start(WORDS(copy, how));
    struct child *tracer =
        tracer_attach(workload, words_join(OPTIONS, WORDS("--max-overhead", "none", "-f", "json")));

    child_signal(tracer, SIGSTOP);
    struct trace trace = {.oracle = workload_work(workload, 1)};

    assert_status(child_finish(workload), 0);
    cr_assert(unlink(copy) == 0);
    child_signal(tracer, SIGCONT);
    trace.process = only_process(tracer_recording(tracer));
    return trace;
}

Test(stacks, unwinds_after_the_program_has_exited_and_is_deleted)
{
    struct trace trace = trace_unattended("plain");

    assert_finds_triggers(trace.process, trace.oracle);
}

Test(stacks, counts_the_stacks_that_it_had_no_room_for)
{
    struct trace trace = trace_unattended("varied");
    uint64_t dropped = number_at(trace.process, "lost.stacks");

    cr_assert(dropped > 0);
    assert_count("pauses", sum_of(trace.process, "count") + dropped,
                 number_at(trace.oracle, "pauses"));
}

Test(stacks, stacks_beyond_the_limit_are_cut_short_and_keep_their_pauses)
{
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(PROGRAM, "varied"));
    uint64_t distinct = number_at(trace.oracle, "pauses") - number_at(trace.process, "lost.stacks");
    size_t rows = json_array_size(value_at(trace.process, "stacks"));
    uint64_t all = 0, cut = 0;

    for (size_t rank = 0; rank < rows; rank++) {
        json_t *stack = stack_at(trace.process, rank);

        all += number_at(stack, "count");
        cut += text_ends(functions_of(stack), "[truncated];") ? number_at(stack, "count") : 0;
    }
    assert_count("pauses", all, distinct);
    cr_assert(rows < distinct && cut > distinct - rows, "%zu rows, %lu cut", rows, cut);
}

/* Opening the FIFO would block for ever. */
static void assert_names_without_opening(const char *program, const char *linked)
{
    unlink(linked);
    cr_assert(mkfifo(linked, 0600) == 0);
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(program));

    assert_contains(functions_of(stack_at(trace.process, 0)), ";work;main;");
}

Test(stacks, does_not_open_a_split_unit_that_the_program_names)
{
    const char *object = scratch_path("split.o"), *program = scratch_path("split");

    run_ok(WORDS("g++", "-O2", "-g", "-gsplit-dwarf", "-c", "tests/fixtures/triggers.cc", "-o",
                 object));
    run_ok(WORDS("g++", TOY_EXPORT, object, "-o", program));
    cr_assert(access(scratch_path("split.dwo"), R_OK) == 0);
    assert_names_without_opening(program, scratch_path("split.dwo"));
}

Test(stacks, does_not_open_a_dwz_link_that_is_no_regular_file)
{
    const char *one = scratch_copy(PROGRAM, "one"), *shared = scratch_path("shared.debug");

    run_ok(WORDS("dwz", "-m", shared, one, scratch_copy(PROGRAM, "two")));
    assert_names_without_opening(one, shared);
}

Test(stacks, finds_the_lines_after_dwz)
{
    const char *one = scratch_copy(PROGRAM, "one");

    run_ok(WORDS("dwz", "-m", scratch_path("shared.debug"), one, scratch_copy(PROGRAM, "two")));
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(one));

    assert_finds_triggers(trace.process, trace.oracle);
}

Test(stacks, marks_a_stack_that_is_too_deep)
{
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(PROGRAM, "deep"));

    assert_contains(functions_of(stack_at(trace.process, 0)), ";branch;[truncated];");
}

Test(stacks, folded_output_goes_from_the_root_and_adds_up_to_the_pauses)
{
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(PROGRAM));
    const char *folded = run_ok(GCTRACE("report", "-f", "folded", trace.file));
    uint64_t sum = 0;

    for (words line = words_from_lines(folded); *line; line++)
        if (strstr(*line, "toy_collect")) {
            cr_assert(strstr(*line, ";main") &&
                          strstr(*line, ";main") < strstr(*line, ";toy_collect"),
                      "%s", *line);
            sum += strtoull(strrchr(*line, ' '), NULL, 10);
        }
    assert_count("pause time", sum, number_at(trace.process, "pauses.total_ns"));
}

Test(stacks, go_tool_pprof_shows_the_triggering_line)
{
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(PROGRAM));
    const char *profile = scratch_path("stacks.pprof");

    run_ok(GCTRACE("report", "-f", "pprof", "-o", profile, trace.file));
    const char *top =
        run_ok(WORDS("go", "tool", "pprof", "-symbolize=none", "-top", "-lines", profile));

    assert_contains(top, "compare_slowly");
    assert_contains(top, format("triggers.cc:%d", (int)number_at(trace.oracle, "seldom_line")));
}

/* Beyond the switch lie the leftovers of other calls, which look like frames. */
Test(stacks, go_stacks_stop_where_the_runtime_switched_stacks)
{
    const char *program = build_go_fixture("go", WORDS("tests/fixtures/go_churn.go"));
    /* Without an origin, a pause has the stack on which it ends. */
    const char *profile = scratch_write(
        "go.yaml", run_ok(WORDS("sed", "/- origin:/,/^$/d", "user/runtimes/go/go.yaml")));
    json_t *process =
               trace_workload(BY_ATTACH, WORDS("--stacks", "--profile", profile), WORDS(program))
                   .process,
           *stack;
    size_t i;

    assert_contains(functions_of(stack_at(process, 0)), "runtime.startTheWorldWithSema;");
    json_array_foreach(value_at(process, "stacks"), i, stack)
        cr_assert(text_ends(functions_of(stack), ";runtime.systemstack.abi0;[truncated];"), "%s",
                  functions_of(stack));
}
