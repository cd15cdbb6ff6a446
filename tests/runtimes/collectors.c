#include "runtimes/collectors.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* For each collection. A probe that has strayed into the work on objects takes thousands. */
#define MOST_HITS 100

words in_debian(int release, words command)
{
    const char *root = cached(format("debian%d-collectors", release)),
               *folder = scratch_path("work");

    if (access(folder, F_OK) != 0)
        run_ok(WORDS("cp", "-r", "tests/fixtures/collectors", folder));
    return words_join(WORDS("unshare", "--mount", "tests/fixtures/in-root", root, folder,
                            "/usr/bin/env", "-i", "-C", "/mnt", "PATH=/usr/bin", "HOME=/mnt",
                            "TMPDIR=/mnt"),
                      command);
}

struct trace trace_collector(const char *runtime, words command)
{
    struct trace trace = trace_workload(BY_ATTACH, NULL, command);

    cr_assert_str_eq(string_at(trace.process, "runtime"), runtime);
    assert_nothing_lost(trace.process);
    uint64_t hits = number_at(trace.process, "overhead.hits"),
             collections = number_at(trace.process, "collections.total");

    cr_assert(hits <= MOST_HITS * collections, "%" PRIu64 " hits for %" PRIu64 " collections", hits,
              collections);
    return trace;
}

void assert_counts_as(struct trace trace, const char *path)
{
    uint64_t collections = number_at(trace.oracle, "collections");

    cr_assert(collections > 3);
    assert_count("collections", number_at(trace.process, "collections.total"), collections);
    assert_count(path, phase_sum(trace.process, path, "count"), collections);
}

void assert_times_as(struct trace trace, const char *path)
{
    if (json_object_get(trace.oracle, "cpu_ns"))
        assert_near("CPU time", number_at(trace.process, "pause_time.on_cpu_ns"),
                    number_at(trace.oracle, "cpu_ns"), 0.10, 0);
    else
        assert_near(path, phase_clocked_ns(trace.process, path),
                    number_at(trace.oracle, "total_ns"), 0.10, 0);
}

uint64_t occurrences(const char *text, const char *part)
{
    uint64_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void assert_explained(json_t *process, const char *whole, double share, words parts)
{
    uint64_t total_ns = phase_clocked_ns(process, whole), parts_ns = 0;

    for (; *parts; parts++)
        parts_ns += phase_clocked_ns(process, *parts);
    assert_between(format("the phases of %s", whole), parts_ns,
                   (uint64_t)(share * (double)total_ns), total_ns);
}
