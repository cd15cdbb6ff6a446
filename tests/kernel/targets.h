/* What the files of the suite `targets` share: tests/fixtures/obeying.c, and looking into it. */
#pragma once

#include "support/trace.h"

#define ROUND UINT64_C(10) /* calls for each order to collect */
#define COUNTING "--phase", "collect", "--max-overhead", "none", "-f", "json"

#define TEST_BOTH_LINKS(name, check, ...)                                   \
    TEST_ONE_WAY(targets, name##_multi, check, false, "multi", __VA_ARGS__) \
    TEST_ONE_WAY(targets, name##_perf, check, false, "perf", __VA_ARGS__)

struct servant {
    struct child *child;
    unsigned answers;
};

const char *servant_program(void);
const char *servant_library(void);
struct servant servant_start(words command);
/* Gives the orders one by one, and returns the number in the last answer. */
int order(struct servant *servant, const char *letters);
struct child *count_calls(const struct servant *servant, struct way way);
/* Lets it end, which must go well. Returns the tracer's recording. */
json_t *dismiss(struct servant *servant, struct child *tracer);

void assert_calls(json_t *process, const char *function, uint64_t expected);
void assert_no_caveat(json_t *process);
/* How many of a process's descriptors lead to a name that starts with `kind`. */
size_t descriptors(int pid, const char *kind);
/* How many bytes of code in a thread's memory differ from the file that it has mapped. */
size_t changed_bytes(int thread, const char *file);
