/* The check that compares gctrace's count of collections with the one that the runtime keeps. */
#include <signal.h>

#include "support/trace.h"

SUITE(own_count);

enum {
    OF_EACH_WAY = 10
};

struct runtime {
    const char *name;
    words command;
    const char *one_way; /* a function that only one of the workload's two ways to collect calls */
};

/* The workload is still alive when the trace ends, so that its count can be read. */
static json_t *trace_both_ways(words command, words options, const char **table)
{
    const char *file = scratch_path("run.json");
    struct child *workload = workload_start(command);
    struct child *tracer = tracer_attach(workload, words_join(options, WORDS("-o", file)));

    workload_work(workload, 1);
    child_signal(tracer, SIGINT);
    assert_status(child_wait(tracer), 0);
    *table = run_ok(GCTRACE("report", file));
    return only_process(parse_json(read_text(file)));
}

/* The built-in profile, with one rule in place of its own. */
static const char *half_blind_profile(struct runtime runtime)
{
    const char *text = read_text(format("user/runtimes/%s/%s.yaml", runtime.name, runtime.name));

    return scratch_write("half.yaml",
                         format("%.*s\nprobes:\n  - {collection: some, find: [{function: %s}]}\n",
                                (int)(strstr(text, "\nprobes:") - text), text, runtime.one_way));
}

static void check_count(struct runtime runtime)
{
    const char *table;
    json_t *whole = trace_both_ways(runtime.command, NULL, &table);

    assert_count("collections", number_at(whole, "collections.total"), UINT64_C(2) * OF_EACH_WAY);
    cr_assert(json_is_true(value_at(whole, "collections_checked")));
    assert_lacks(table, "Warning");

    json_t *half =
        trace_both_ways(runtime.command, WORDS("--profile", half_blind_profile(runtime)), &table);

    assert_count("collections", number_at(half, "collections.total"), OF_EACH_WAY);
    assert_contains(string_at(named_row(half, "missing", "the runtime's own count"), "reason"),
                    "it counted 20 collections while gctrace counted 10");
    assert_contains(table, "at least 10");
    assert_contains(table, "Warning");
}

Test(own_count, catches_a_profile_that_misses_half_on_boehm)
{
    const char *program =
        compile_fixture("boehm_two_ways.c", WORDS("gcc", "-O2", "-Wl,--no-as-needed", "-lgc"));

    check_count((struct runtime){"boehm", WORDS(program), "GC_try_to_collect"});
}

#define RUBY_TWO_WAYS                                                        \
    "require 'fiddle'; GC.start; $stdout.sync = true\n"                      \
    "from_c = Fiddle::Function.new(Fiddle::Handle::DEFAULT['rb_gc'], [], 0," \
    " need_gvl: true)\n"                                                     \
    "puts 'ready'; $stdin.read(1)\n"                                         \
    "10.times { GC.start; from_c.call }\n"                                   \
    "puts '{}'; $stdin.read(1)"

Test(own_count, catches_a_profile_that_misses_half_on_ruby)
{
    check_count((struct runtime){"ruby", WORDS("/usr/bin/ruby", "-e", RUBY_TWO_WAYS), "rb_gc"});
}

static const char php_two_ways[] =
    "function run() { $a = new stdClass; $a->a = $a; unset($a); gc_collect_cycles(); }"
    "echo \"ready\\n\"; fread(STDIN, 1);"
    "for ($i = 0; $i < 10; $i++) { run(); run(); gc_status(); }"
    "echo \"{}\\n\"; fread(STDIN, 1);";

Test(own_count, catches_a_profile_that_misses_half_on_php)
{
    check_count((struct runtime){"php", WORDS("/usr/bin/php", "-n", "-r", php_two_ways),
                                 "zend_gc_get_status"});
}

Test(own_count, catches_a_profile_that_misses_half_on_d)
{
    const char *program = compile_fixture("two_ways.d", WORDS("gdc", "-O2", "-static-libphobos"));

    check_count((struct runtime){"d", WORDS(program), "gc_minimize"});
}

static const char python_two_ways[] =
    "import ctypes, gc, sys\n"
    "gc.set_threshold(0); print('ready', flush=True)\n"
    "sys.stdin.read(1)\n"
    "for _ in range(10): gc.collect(0); ctypes.pythonapi.PyGC_Collect()\n"
    "print('{}', flush=True); sys.stdin.read(1)";

#define TEST_CPYTHON(name, python)                                                              \
    Test(own_count, catches_a_profile_that_misses_half_on_cpython_##name)                       \
    {                                                                                           \
        check_count(                                                                            \
            (struct runtime){"cpython", WORDS(python, "-c", python_two_ways), "PyGC_Collect"}); \
    }

TEST_CPYTHON(debian, "/usr/bin/python3")
TEST_CPYTHON(38, cached("py38/bin/python3"))
TEST_CPYTHON(39, cached("py39/bin/python3"))
TEST_CPYTHON(310, cached("py310/bin/python3"))
TEST_CPYTHON(312, cached("py312/bin/python3"))
TEST_CPYTHON(313, cached("py313/bin/python3"))
TEST_CPYTHON(314, cached("py314/bin/python3"))
TEST_CPYTHON(314_incremental, cached("py3142/bin/python3"))
TEST_CPYTHON(free_threaded, cached("py314t/bin/python3"))
