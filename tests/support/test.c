#include "support/test.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "support/child.h"

#define MOMENT_US 5000

struct arena test_arena;

/*
 * Criterion gives each test a session of its own. Where the scheduler groups by session, niceness
 * counts against other programs only once it is the session's too.
 */
void test_begin(void)
{
    int group = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);

    if (group >= 0) {
        dprintf(group, "%d", getpriority(PRIO_PROCESS, 0));
        close(group);
    }
}

void test_release(void)
{
    children_kill();
    arena_release(&test_arena);
}

words words_join(words first, words second)
{
    string_vec all = {0};

    for (; first && *first; first++)
        vec_push(&test_arena, &all, *first);
    for (; second && *second; second++)
        vec_push(&test_arena, &all, *second);
    vec_push(&test_arena, &all, NULL);
    return all.at;
}

words words_from_lines(const char *text)
{
    string_vec lines = {0};

    while (*text) {
        const char *end = strchrnul(text, '\n');

        vec_push(&test_arena, &lines, arena_strndup(&test_arena, text, (size_t)(end - text)));
        text = *end ? end + 1 : end;
    }
    vec_push(&test_arena, &lines, NULL);
    return lines.at;
}

const char *cached(const char *path)
{
    const char *cache = getenv("GCTRACE_TEST_CACHE");
    const char *full = format("%s/%s", cache && *cache ? cache : "/var/cache/gctrace-tests", path);

    if (access(full, F_OK) != 0) {
        /* Criterion shows a skip's own message only with --verbose. */
        cr_log_warn("%s/%s is skipped: no %s. `make test` fetches it, and for conda-forge's "
                    "runtimes needs micromamba on PATH.",
                    criterion_current_suite->name, criterion_current_test->name, full);
        cr_skip_test("no %s", full);
    }
    return full;
}

uint64_t patience_ns(void)
{
    const char *seconds = getenv("GCTRACE_TEST_PATIENCE");

    return (seconds && *seconds ? strtoull(seconds, NULL, 10) : 60) * NS_PER_S;
}

uint64_t deadline_from_now(void)
{
    return monotonic_ns() + patience_ns();
}

void wait_a_moment(uint64_t deadline, const char *condition)
{
    cr_assert(monotonic_ns() < deadline, "gave up waiting for %s", condition);
    usleep(MOMENT_US);
}

void assert_contains(const char *text, const char *part)
{
    cr_assert(strstr(text, part), "\"%s\" is not in:\n%s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
    cr_assert(!strstr(text, part), "\"%s\" should not be in:\n%s", part, text);
}

void assert_count(const char *what, uint64_t got, uint64_t expected)
{
    cr_assert(got == expected, "%s: got %" PRIu64 ", expected %" PRIu64, what, got, expected);
}

void assert_between(const char *what, uint64_t got_ns, uint64_t least_ns, uint64_t most_ns)
{
    cr_assert(least_ns <= got_ns && got_ns <= most_ns, "%s: got %.3f ms, expected %.3f to %.3f ms",
              what, (double)got_ns / NS_PER_MS, (double)least_ns / NS_PER_MS,
              (double)most_ns / NS_PER_MS);
}

void assert_near(const char *what, uint64_t got_ns, uint64_t expected_ns, double fraction,
                 uint64_t slack_ns)
{
    uint64_t allowed = (uint64_t)((double)expected_ns * fraction);

    if (allowed < slack_ns)
        allowed = slack_ns;
    cr_assert(expected_ns > allowed, "%s: the oracle's time is too short to test anything", what);
    assert_between(what, got_ns, expected_ns - allowed, expected_ns + allowed);
}

const char *replace(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return at ? format("%.*s%s%s", (int)(at - text), text, new, replace(at + strlen(old), old, new))
              : text;
}
