#include "support/quota.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PERIOD_US 100000U

static void set(const char *folder, const char *name, const char *value)
{
    FILE *file = fopen(format("%s/%s", folder, name), "we");

    cr_assert(file && fputs(value, file) >= 0 && fclose(file) == 0, "%s/%s: %s", folder, name,
              strerror(errno));
}

void quota_set(struct quota quota, unsigned percent)
{
    if (!quota.is_version_1) {
        set(quota.outer, "cpu.max", format("%u %u", PERIOD_US * percent / 100, PERIOD_US));
        return;
    }
    set(quota.outer, "cpu.cfs_period_us", format("%u", PERIOD_US));
    set(quota.outer, "cpu.cfs_quota_us", format("%u", PERIOD_US * percent / 100));
}

struct quota quota_new(unsigned percent)
{
    bool is_version_1 = access("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", F_OK) == 0;
    const char *root = is_version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup";
    char *outer = format("%s/gctrace-test.XXXXXX", root);

    if (!is_version_1)
        set(root, "cgroup.subtree_control", "+cpu");
    cr_assert(mkdtemp(outer), "%s: %s", outer, strerror(errno));
    struct quota quota = {outer, format("%s/inner", outer), is_version_1};

    /* With the greatest weight, only the quota keeps its processes from a CPU. */
    if (is_version_1) {
        set(outer, "cpu.shares", "262144");
    } else {
        set(outer, "cpu.weight", "10000");
        set(outer, "cgroup.subtree_control", "+cpu");
    }
    cr_assert(mkdir(quota.inner, 0755) == 0, "%s: %s", quota.inner, strerror(errno));
    quota_set(quota, percent);
    return quota;
}

words quota_command(struct quota quota, words command)
{
    return words_join(WORDS("sh", "-c", "echo $$ >\"$0/cgroup.procs\" && exec \"$@\"", quota.inner),
                      command);
}

void quota_remove(struct quota quota)
{
    cr_assert(rmdir(quota.inner) == 0 && rmdir(quota.outer) == 0, "%s: %s", quota.outer,
              strerror(errno));
}
