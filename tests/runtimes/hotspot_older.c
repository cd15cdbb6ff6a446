/* JDK 8 and 11, and a libjvm without symbols. */
#include <stdlib.h>
#include <string.h>

#include "runtimes/jvm_log.h"

SUITE(hotspot_older);

#define JDK8 cached("jdk8"), LOG_OF_8
#define JDK11 cached("jdk11"), LOG_ENDS
#define DEBIAN_11 cached("debian11-jdk/usr/lib/jvm/java-11-openjdk-amd64"), LOG_ENDS

/* No row may hold more than its parent of the same kind. */
static void assert_tree_adds_up(json_t *process)
{
    json_t *row;
    size_t index;

    json_array_foreach(value_at(process, "phases"), index, row) {
        const char *path = string_at(row, "path"), *slash = strrchr(path, '/');
        const char *kind = json_string_value(json_object_get(row, "kind"));

        if (slash && kind)
            assert_between(path, phase_sum_of_kind(process, path, kind, "total_ns"), 0,
                           phase_sum_of_kind(process, format("%.*s", (int)(slash - path), path),
                                             kind, "total_ns"));
    }
}

/* Collections are numbered from 0. In 8, a young one that gives up at once logs nothing. */
static uint64_t numbers_given(words log)
{
    uint64_t count = 0;

    for (words line = log; *line; line++) {
        const char *number = capture(*line, "[#(]([0-9]+)(: \\[|\\) )");

        if (number && strtoull(number, NULL, 10) >= count)
            count = strtoull(number, NULL, 10) + 1;
    }
    return count;
}

static void check_build(struct way way, const char *jdk, const char *tags, const char *collector)
{
    json_t *process =
        trace_workload(way, NULL, churn_command(jdk, collector, WORDS(MEGABYTES), tags)).process;
    words log = read_log();
    struct safepoints safepoints = logged_safepoints(log);

    assert_count("collections", number_at(process, "collections.total"), numbers_given(log));
    assert_kind(process, log, "full", tags ? "Pause Full" : "Full GC");
    cr_assert(json_object_get(value_at(process, "collections.by_cause"), "System.gc()"));
    assert_sum("pauses", traced_pauses(process), safepoints.gc);
    /* These releases write a line of their log inside this span, but before they start its clock.
     */
    assert_count("time_to_safepoint", traced(process, "safepoint/time_to_safepoint").count,
                 safepoints.reaching.count);
    assert_between("time_to_safepoint", traced(process, "safepoint/time_to_safepoint").ns,
                   safepoints.reaching.ns * 9 / 10, safepoints.gc.ns / 10 + safepoints.reaching.ns);
    assert_between("other safepoints", phase_sum(process, "other_safepoint", "count"), 1,
                   safepoints.other.count);
    assert_tree_adds_up(process);
    assert_count("missing sites", json_array_size(value_at(process, "missing")), 0);
    assert_nothing_lost(process);
}

/* Full collections can abort every cycle of the churn, so System.gc() is made to run one. */
static void check_cycles(struct way way, const char *jdk, const char *tags, const char *collector)
{
    cr_assert(setenv("JAVA_TOOL_OPTIONS", "-XX:+ExplicitGCInvokesConcurrent", 1) == 0);
    check_build(way, jdk, tags, collector);
    cr_assert(logged_collections(read_log(), "(Pause Remark|GC remark|GC \\(CMS Final Remark)"));
}

/* Left alone, System.gc() runs a full collection, which the churn does only by chance. */
static void check_full(struct way way, const char *jdk, const char *tags, const char *collector)
{
    check_build(way, jdk, tags, collector);
    cr_assert(logged_collections(read_log(), tags ? "Pause Full" : "Full GC"));
}

#define TEST_JDK(name, jdk)                                                                        \
    TEST_ONE_WAY(hotspot_older, serial_##name##_agrees_with_log, check_build, false, NULL, jdk,    \
                 "Serial")                                                                         \
    TEST_ONE_WAY(hotspot_older, parallel_##name##_agrees_with_log, check_build, true, NULL, jdk,   \
                 "Parallel")                                                                       \
    TEST_ONE_WAY(hotspot_older, g1_##name##_agrees_with_log, check_cycles, false, NULL, jdk, "G1") \
    TEST_ONE_WAY(hotspot_older, cms_##name##_agrees_with_log, check_cycles, false, NULL, jdk,      \
                 "ConcMarkSweep")                                                                  \
    TEST_ONE_WAY(hotspot_older, g1_##name##_counts_full_ones, check_full, false, NULL, jdk, "G1")  \
    TEST_ONE_WAY(hotspot_older, cms_##name##_counts_full_ones, check_full, false, NULL, jdk,       \
                 "ConcMarkSweep")

TEST_JDK(8, JDK8)
TEST_JDK(11, JDK11)
TEST_JDK(debian_11, DEBIAN_11)

static words stripped_churn(const char *collector)
{
    const char *library = LIBJVM17;
    const char *stripped = scratch_copy(library, "libjvm.so");

    run_ok(WORDS("strip", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", stripped));
    words mounted =
        WORDS("unshare", "--mount", "sh", "-c",
              "mount --bind \"$1\" \"$2\" && shift 2 && exec \"$@\"", "sh", stripped, library);

    return words_join(mounted, churn_command(JDK17, collector, WORDS(MEGABYTES), LOG_ENDS));
}

static void check_stripped(struct way way, const char *collector)
{
    json_t *process = trace_workload(way, NULL, stripped_churn(collector)).process;
    words log = read_log();

    cr_assert(!has_phase(process, "safepoint/collect"), "symbols were found");
    assert_count("collections", number_at(process, "collections.total"),
                 logged_collections(log, "Pause [YF]"));
    assert_sum("pauses", traced_pauses(process), logged_safepoints(log).gc);
    assert_nothing_lost(process);
}

TEST_ONE_WAY(hotspot_older, stripped_g1_agrees_with_log, check_stripped, false, NULL, "G1")
TEST_ONE_WAY(hotspot_older, stripped_parallel_agrees_with_log, check_stripped, false, NULL,
             "Parallel")

static void check_unseen_stalls(words command)
{
    json_t *process = only_process(
        tracer_recording(tracer_attach(workload_start(command), WORDS("-d", "1.1", "-f", "json"))));

    assert_contains(string_at(process, "assessment.summary"),
                    "Not enough evidence: some stalls could not be measured");
    named_row(process, "missing", "allocation_stall");
}

Test(hotspot_older, zgc_11_has_no_site_for_its_stalls_and_gets_no_all_clear)
{
    cr_assert(setenv("JAVA_TOOL_OPTIONS", "-XX:+UnlockExperimentalVMOptions", 1) == 0);
    cr_assert(setenv("_JAVA_OPTIONS", "-Xmx256m", 1) == 0);
    check_unseen_stalls(churn_command(cached("jdk11"), "Z", WORDS(MEGABYTES), LOG_ENDS));
}

Test(hotspot_older, stripped_shenandoah_has_no_site_for_its_stalls_and_gets_no_all_clear)
{
    check_unseen_stalls(stripped_churn("Shenandoah"));
}
