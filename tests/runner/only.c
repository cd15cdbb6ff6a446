/*
 * Runs only the test that GCTRACE_TEST_ONLY names, as suite/name. Criterion's own --filter takes up
 * to a second to match one name against all the others, which is longer than most tests take.
 */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <stdlib.h>
#include <string.h>

static bool is_named(const struct criterion_test *test, const char *name)
{
    size_t length = strlen(test->category);

    return !strncmp(name, test->category, length) && name[length] == '/' &&
           !strcmp(name + length + 1, test->name);
}

ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
    const char *name = getenv("GCTRACE_TEST_ONLY");

    if (!name)
        return;
    FOREACH_SET(struct criterion_suite_set *suite, tests->suites) {
        FOREACH_SET(struct criterion_test *test, suite->tests) {
            test->data->disabled |= !is_named(test, name);
        }
    }
}
