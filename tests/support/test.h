/* What every test under real BPF starts from. Helpers here fail the test instead of returning. */
#pragma once

#include <criterion/criterion.h>

#include "base/arena.h"

/* Declares a suite whose tests leave no child behind, whether they pass or fail. */
#define SUITE(name) TestSuite(name, .init = test_begin, .fini = test_release)
void test_begin(void);
void test_release(void);

/* Each test is a process of its own, and everything that a helper returns lives as long. */
extern struct arena test_arena;
#define format(...) arena_printf(&test_arena, __VA_ARGS__)

/* A list of words that ends with NULL. */
typedef const char *const *words;
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Either may be NULL, which is no words. */
words words_join(words first, words second);
/* The lines of the text, without their ends. */
words words_from_lines(const char *text);

#ifdef __aarch64__
#define DEBIAN_ARCH "arm64"
#define DEBIAN_LIBRARIES "usr/lib/aarch64-linux-gnu"
#else
#define DEBIAN_ARCH "amd64"
#define DEBIAN_LIBRARIES "usr/lib/x86_64-linux-gnu"
#endif

/* Every occurrence. */
const char *replace(const char *text, const char *old, const char *new);

/* A path in the cache that scripts/setup fills. Skips the test, saying why, if it is not there. */
const char *cached(const char *path);

/* How long to wait before taking something as hung: $GCTRACE_TEST_PATIENCE seconds, or a minute. */
uint64_t patience_ns(void);
/* When that wait ends, by monotonic_ns. */
uint64_t deadline_from_now(void);

/* Polls until the condition holds. */
#define AWAIT(condition)                                          \
    for (uint64_t deadline_ = deadline_from_now(); !(condition);) \
    wait_a_moment(deadline_, #condition)
void wait_a_moment(uint64_t deadline, const char *condition);

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);
void assert_count(const char *what, uint64_t got, uint64_t expected);
void assert_between(const char *what, uint64_t got_ns, uint64_t least_ns, uint64_t most_ns);
/* Allows the fraction of the expected time or the slack, whichever is more. */
void assert_near(const char *what, uint64_t got_ns, uint64_t expected_ns, double fraction,
                 uint64_t slack_ns);
