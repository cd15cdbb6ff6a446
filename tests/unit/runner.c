/*
 * Criterion's runner leaks now and then. Each test is a process of its own, and is still checked.
 */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <sanitizer/lsan_interface.h>

static int is_runner;

ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
    (void)tests;
    is_runner = 1;
}

int __lsan_is_turned_off(void)
{
    return is_runner;
}
