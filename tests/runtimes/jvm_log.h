/* Runs HotspotChurn, and holds a trace against the JVM's own log of the same run. */
#pragma once

#include "support/trace.h"

#define JDK17 cached("debian12-jdk/usr/lib/jvm/java-17-openjdk-" DEBIAN_ARCH)
#define LIBJVM17 format("%s/lib/server/libjvm.so", JDK17)
#define JDK25 cached("jdk25")
#define MEGABYTES "400"
#define LOG_ENDS "gc,gc+phases,gc+marking,gc+stats,safepoint"
/* In place of tags, for the JDK that has no -Xlog. */
#define LOG_OF_8 NULL

words churn_command(const char *jdk, const char *collector, words arguments, const char *tags);
words read_log(void);
/* The first group of the pattern, or NULL if the line does not match. */
const char *capture(const char *line, const char *pattern);

struct sum {
    uint64_t count, ns;
};

struct safepoints {
    struct sum gc, reaching, other;
};

void add_time(struct sum *sum, const char *number, double unit_ns);
/* Sums the lines that match the pattern and end in a time. */
struct sum logged(words log, const char *pattern);
/* A safepoint is the collector's if a pause was logged since the one before it. */
struct safepoints logged_safepoints(words log);
/* How many collections, each of which has a number of its own, have a line that matches. */
uint64_t logged_collections(words log, const char *pattern);

struct sum traced(json_t *process, const char *phase);
struct sum traced_pauses(json_t *process);

uint64_t allowed_ns(struct sum expected);
void assert_sum(const char *what, struct sum got, struct sum expected);
void assert_phase(json_t *process, const char *phase, struct sum expected);
void assert_kind(json_t *process, words log, const char *kind, const char *pattern);
