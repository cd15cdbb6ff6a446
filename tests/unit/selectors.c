#include <criterion/criterion.h>

#include "proc/home.h"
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

    cr_assert_str_eq(home_in_cgroups(&arena, "0::/system.slice/docker-" ID ".scope\n").container,
                     "0123456789ab");
    cr_assert_str_eq(home_in_cgroups(&arena, "0::/kubepods/burstable/pod1f-2e/" ID "\n").container,
                     "0123456789ab");
    cr_assert_null(home_in_cgroups(&arena, "0::/user.slice/user-1000.slice\n").container);
    arena_release(&arena);
}

Test(selectors, a_service_is_a_container_a_unit_or_a_group_but_no_login)
{
    static const struct {
        const char *cgroups, *service;
    } cases[] = {
        {"0::/system.slice/web.service\n", "web"},
        {"0::/system.slice/web.service/worker\n", "web"},
        {"0::/user.slice/user-1000.slice/user@1000.service/app.slice/db.service\n", "db"},
        {"5:memory:/x\n1:name=systemd:/system.slice/old.service\n0::/\n", "old"},
        {"0::/system.slice/containerd.service/kubepods:cri-containerd:" ID "\n", "0123456789ab"},
        {"0::/batch/nightly\n", "nightly"},
        {"0::/user.slice/user-1000.slice/session-3.scope\n", NULL},
        {"0::/../..\n", NULL},
        {"0::/\n", NULL},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(home_in_cgroups(&arena, cases[i].cgroups).service ?: "none",
                         cases[i].service ?: "none", "%s", cases[i].cgroups);
    arena_release(&arena);
}
