/* Runtimes that come with a whole Debian system of their own, and are run inside it. */
#pragma once

#include "support/trace.h"

/* The command, in that system for Debian 12 or 13. It starts among copies of fixtures/collectors.
 */
words in_debian(int release, words command);

/* Traces it by attaching. It must be recognised as that runtime, and nothing may be lost or hot. */
struct trace trace_collector(const char *runtime, words command);
/* The oracle's "collections" are the phases with this path. */
void assert_counts_as(struct trace trace, const char *path);
/*
 * Its "total_ns" is their time. A runtime whose clock counts CPU time gives "cpu_ns" instead, which
 * must be that of the pauses.
 */
void assert_times_as(struct trace trace, const char *path);
uint64_t occurrences(const char *text, const char *part);
/* The phases with these paths took at least this share of the time of those with the first. */
void assert_explained(json_t *process, const char *whole, double share, words parts);

/* Defines a test for each of the two releases, which calls check(release). */
#define TEST_BOTH_DEBIANS(suite, name, check) \
    Test(suite, name##_on_debian_12)          \
    {                                         \
        check(12);                            \
    }                                         \
    Test(suite, name##_on_debian_13)          \
    {                                         \
        check(13);                            \
    }
