/*
 * Running gctrace on workloads. A workload prints "ready", waits for a byte on stdin, does its
 * work, and prints its oracle: one line of JSON with what it measured by itself.
 */
#pragma once

#include "support/child.h"
#include "support/json.h"
#include "support/scratch.h"

/* The command that runs the gctrace under test. */
#define GCTRACE(...) WORDS(gctrace_path(), __VA_ARGS__)
/* Without capabilities, but still the owner of the files that it has to read. */
#define UNPRIVILEGED_GCTRACE(...) \
    WORDS("setpriv", "--bounding-set=-all", "--inh-caps=-all", gctrace_path(), __VA_ARGS__)
const char *gctrace_path(void);

/* The release of /usr/bin/python3, such as "3.11". */
const char *system_python_release(void);
/* Runs a program of another Debian release, from a folder in the cache, with its own libraries. */
words unpacked_command(const char *folder, const char *program);

/* Returns once it is ready. */
struct child *workload_start(words command);
/* Releases it, and waits for its nth oracle (from 1). */
json_t *workload_work(struct child *workload, unsigned nth);
/* Runs gctrace -p with these options, and returns once its probes are live. */
struct child *tracer_attach(const struct child *workload, words options);
enum tracer_sleep {
    IN_EVENT_LOOP,
    FOR_AN_ANSWER
};
/* A new breakpoint may not be counted yet. It is once the tracer is back in its loop. */
void tracer_await_sleep(const struct child *tracer, enum tracer_sleep wanted);
/* Waits for it to succeed, and returns the recording that it printed. */
json_t *tracer_recording(struct child *tracer);

struct way {
    bool launch;      /* as gctrace -- COMMAND, instead of -p */
    const char *link; /* NULL leaves the choice to gctrace */
};

/* The value for --link. Skips the test if this kernel cannot have it. */
const char *usable_link(struct way way);

#define BY_ATTACH ((struct way){.launch = false})
#define BY_LAUNCH ((struct way){.launch = true})

/* Defines four tests, each of which calls check(way, ...). */
#define TEST_EVERY_WAY(suite, name, check, ...)                                  \
    TEST_ONE_WAY(suite, name##_attach_multi, check, false, "multi", __VA_ARGS__) \
    TEST_ONE_WAY(suite, name##_attach_perf, check, false, "perf", __VA_ARGS__)   \
    TEST_ONE_WAY(suite, name##_launch_multi, check, true, "multi", __VA_ARGS__)  \
    TEST_ONE_WAY(suite, name##_launch_perf, check, true, "perf", __VA_ARGS__)
#define TEST_ONE_WAY(suite, name, check, launch, link, ...) \
    Test(suite, name)                                       \
    {                                                       \
        check((struct way){launch, link}, __VA_ARGS__);     \
    }

struct trace {
    struct way way;
    const char *file; /* the recording */
    json_t *process;  /* its one process */
    json_t *oracle;
    const char *out, *err; /* all that the workload wrote */
};

/* Traces a workload to its end, with no overhead budget and any more options. Both must succeed. */
struct trace trace_workload(struct way way, words options, words command);

/*
 * Attaches with this --max-overhead, and stops once the workload has printed its oracle. A workload
 * that then waits has its own count read to the end.
 */
struct trace trace_within(const char *percent, words options, words command);

/* What gctrace list -f json says with these arguments. */
json_t *list_sites(words arguments);

/*
 * For an oracle with "before", the collections before it was ready ("before_ns", if it knows their
 * time), and with "collections", "by_kind" and "total_ns" for those after. Counts must be equal,
 * and the root phase within 10%.
 */
void assert_agrees_with_runtime(struct trace trace, const char *runtime, const char *root);
