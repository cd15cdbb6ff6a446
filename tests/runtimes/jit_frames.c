/* Java's and JavaScript's frames in --stacks, and what is said where there can be none. */
#include "base/text.h"
#include "runtimes/jvm_log.h"
#include "runtimes/planted.h"

SUITE(jit_frames);

#define ARGUMENTS "1", "2048", "1"

static bool is_at(json_t *frame, const char *source, const char *comment)
{
    const char *file = json_string_value(json_object_get(frame, "file"));

    return file && text_ends(file, source) &&
           (uint64_t)json_integer_value(json_object_get(frame, "line")) ==
               marked_line(source, comment);
}

/* The pauses whose stacks have the planted line of this function, just inside its call. */
static uint64_t pauses_in(json_t *process, const char *source, const char *function)
{
    json_t *stack, *frame;
    uint64_t count = 0;
    size_t i, j;

    json_array_foreach(value_at(process, "stacks"), i, stack) {
        json_t *frames = value_at(stack, "frames");

        json_array_foreach(frames, j, frame)
            if (is_at(frame, source, format("planted %s", function)) &&
                is_at(json_array_get(frames, j + 1), source, format("calls %s", function)))
                count += number_at(stack, "count");
    }
    return count;
}

static void check(const char *source, words command, bool collects_when_it_allocates)
{
    json_t *process =
        trace_within("none", WORDS("--stacks"), words_join(command, WORDS(ARGUMENTS))).process;
    uint64_t all = number_at(process, "pauses.count");

    assert_between("pauses that the program asked for", pauses_in(process, source, "tidy"), 1, 12);
    /* That line has half of the bytes, and is inlined for most of the run. */
    if (collects_when_it_allocates)
        assert_between("pauses in an inlined function", pauses_in(process, source, "order"),
                       all / 5, all * 4 / 5);
}

#define JAVA_TEST(name, jdk, collector, collects_when_it_allocates)                               \
    Test(jit_frames, name)                                                                        \
    {                                                                                             \
        words options = WORDS("-XX:+Use" collector "GC", "-Xmx256m", "-Xmn8m");                   \
        check("Planted.java", java_program(jdk, options, "Planted"), collects_when_it_allocates); \
    }

JAVA_TEST(java_8_parallel, cached("jdk8"), "Parallel", true)
JAVA_TEST(java_11_serial, cached("jdk11"), "Serial", true)
JAVA_TEST(java_17_g1, JDK17, "G1", true)
JAVA_TEST(java_17_shenandoah, JDK17, "Shenandoah", false)
JAVA_TEST(java_25_g1, JDK25, "G1", true)
JAVA_TEST(java_25_z, JDK25, "Z", false)

#define NODE_TEST(release)                                                                    \
    Test(jit_frames, node_##release)                                                          \
    {                                                                                         \
        check("planted.js",                                                                   \
              WORDS(NODE(release), "--expose-gc", "tests/fixtures/memory/planted.js"), true); \
    }

NODE_TEST(20)
NODE_TEST(22)
NODE_TEST(24)
NODE_TEST(26)

Test(jit_frames, node_16_is_refused_with_the_reason)
{
    words command = WORDS(NODE(16), "--expose-gc", "tests/fixtures/memory/planted.js", ARGUMENTS);
    json_t *process = trace_within("none", WORDS("--stacks", "--types"), command).process;

    for (words option = WORDS("--stacks", "--types"); *option; option++)
        assert_contains(string_at(named_row(process, "missing", *option), "reason"),
                        "Node 20 and later");
}
