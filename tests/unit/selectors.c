#include <criterion/criterion.h>

#include "proc/selectors.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

Test(selectors, a_cgroup_includes_what_is_below_it_but_not_a_longer_name)
{
    const char *text = "3:memory:/other\n0::/system.slice/web.service/worker\n";

    cr_assert(cgroups_contain(text, "/system.slice"));
    cr_assert(cgroups_contain(text, "/system.slice/web.service/worker"));
    cr_assert(cgroups_contain(text, "/other"));
    cr_assert_not(cgroups_contain(text, "/system.slice/web"));
    cr_assert_not(cgroups_contain(text, "/web.service"));
}

Test(selectors, a_container_is_named_by_the_start_of_its_id)
{
    struct arena arena = {0};

    cr_assert_str_eq(cgroups_container(&arena, "0::/system.slice/docker-" ID ".scope\n"),
                     "0123456789ab");
    cr_assert_str_eq(cgroups_container(&arena, "0::/kubepods/burstable/pod1f-2e/" ID "\n"),
                     "0123456789ab");
    cr_assert_null(cgroups_container(&arena, "0::/user.slice/user-1000.slice\n"));
    arena_release(&arena);
}
