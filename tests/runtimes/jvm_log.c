#include "runtimes/jvm_log.h"

#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>

/* The JVM reads its clock just outside the probes, or just inside them, and logs in between. */
#define PROBE_SLACK_NS 25000
#define MILLISECONDS " ([0-9.]+)ms$"
#define PAUSE_LINE "(GC\\([0-9]+\\) (.: )?Pause |\\[(Full )?GC(--)? (\\(|pause|remark|cleanup))"

words churn_command(const char *jdk, const char *collector, words arguments, const char *tags)
{
    const char *classes =
        build_fixture("classes", WORDS(format("%s/bin/javac", JDK17), "--release", "8", "-d", BUILT,
                                       "tests/fixtures/HotspotChurn.java"));
    const char *file = scratch_path("gc.log");
    /* The heap is so small that G1 has to mark, and the concurrent collectors fall behind. */
    words java =
        WORDS(format("%s/bin/java", jdk), format("-XX:+Use%sGC", collector), "-Xms48m", "-Xmx48m",
              "-XX:MaxDirectMemorySize=256m", "-XX:-UsePerfData", "-cp", classes);
    words logging = tags ? WORDS(format("-Xlog:%s:file=%s:tags", tags, file))
                         : WORDS(format("-Xloggc:%s", file), "-XX:+PrintGCID",
                                 "-XX:+PrintGCApplicationStoppedTime");

    return words_join(words_join(java, logging), words_join(WORDS("HotspotChurn"), arguments));
}

const char *capture(const char *line, const char *pattern)
{
    regex_t regex;
    regmatch_t groups[2];

    cr_assert(regcomp(&regex, pattern, REG_EXTENDED) == 0, "bad pattern %s", pattern);
    bool matches = regexec(&regex, line, COUNT_OF(groups), groups, 0) == 0;

    regfree(&regex);
    if (!matches)
        return NULL;
    return format("%.*s", (int)(groups[1].rm_eo - groups[1].rm_so), line + groups[1].rm_so);
}

words read_log(void)
{
    return words_from_lines(read_text(scratch_path("gc.log")));
}

void add_time(struct sum *sum, const char *number, double unit_ns)
{
    sum->count++;
    sum->ns += (uint64_t)(strtod(number, NULL) * unit_ns);
}

struct sum logged(words log, const char *pattern)
{
    struct sum sum = {0};

    pattern = format("%s.*" MILLISECONDS, pattern);
    for (words line = log; *line; line++) {
        const char *time = capture(*line, pattern);

        if (time)
            add_time(&sum, time, 1e6);
    }
    return sum;
}

struct safepoints logged_safepoints(words log)
{
    struct safepoints sums = {0};
    bool paused = false;

    for (words line = log; *line; line++) {
        const char *total = capture(*line, "Safepoint \".*Total: ([0-9]+) ns");
        const char *seconds = capture(*line, "threads were stopped: ([0-9.]+) seconds");
        double unit_ns = total ? 1 : 1e9;

        paused |= capture(*line, PAUSE_LINE) != NULL;
        if (!total && !seconds)
            continue;
        add_time(paused ? &sums.gc : &sums.other, total ?: seconds, unit_ns);
        if (paused)
            add_time(&sums.reaching,
                     capture(*line, total ? "Reaching safepoint: ([0-9]+)" : "took: ([0-9.]+)"),
                     unit_ns);
        paused = false;
    }
    return sums;
}

uint64_t logged_collections(words log, const char *pattern)
{
    u64_vec numbers = {0};
    const char *unified = format("GC\\(([0-9]+)\\) %s", pattern);
    const char *of_8 = format("#([0-9]+): \\[%s", pattern);

    for (words line = log; *line; line++) {
        const char *number = capture(*line, unified) ?: capture(*line, of_8);

        if (number)
            u64_vec_add(&test_arena, &numbers, strtoull(number, NULL, 10));
    }
    return numbers.len;
}

uint64_t allowed_ns(struct sum expected)
{
    return expected.ns / 10 + expected.count * PROBE_SLACK_NS;
}

void assert_sum(const char *what, struct sum got, struct sum expected)
{
    cr_log_info("%s: %" PRIu64 " in %.3f ms, logged %.3f ms", what, got.count, (double)got.ns / 1e6,
                (double)expected.ns / 1e6);
    cr_assert(expected.count, "the workload gave no %s", what);
    assert_count(what, got.count, expected.count);
    assert_near(what, got.ns, expected.ns, 0, allowed_ns(expected));
}

struct sum traced(json_t *process, const char *phase)
{
    return (struct sum){phase_sum(process, phase, "count"), phase_clocked_ns(process, phase)};
}

struct sum traced_pauses(json_t *process)
{
    return (struct sum){number_at(process, "pauses.count"), pauses_clocked_ns(process)};
}

void assert_phase(json_t *process, const char *phase, struct sum expected)
{
    assert_sum(phase, traced(process, phase), expected);
}

void assert_kind(json_t *process, words log, const char *kind, const char *pattern)
{
    json_t *count = json_object_get(value_at(process, "collections.by_kind"), kind);

    assert_count(kind, (uint64_t)json_integer_value(count), logged_collections(log, pattern));
}
