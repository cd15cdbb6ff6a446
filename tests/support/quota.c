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

static struct quota make_groups(const char *controller)
{
    const char *own_root = format("/sys/fs/cgroup/%s", controller);
    bool is_version_1 = access(format("%s/tasks", own_root), F_OK) == 0;
    const char *root = is_version_1 ? own_root : "/sys/fs/cgroup";
    char *outer = format("%s/gctrace-test.XXXXXX", root);

    if (!is_version_1)
        set(root, "cgroup.subtree_control", format("+%s", controller));
    cr_assert(mkdtemp(outer), "%s: %s", outer, strerror(errno));
    struct quota quota = {outer, format("%s/inner", outer), is_version_1};

    if (!is_version_1)
        set(outer, "cgroup.subtree_control", format("+%s", controller));
    cr_assert(mkdir(quota.inner, 0755) == 0, "%s: %s", quota.inner, strerror(errno));
    return quota;
}

struct quota quota_new(unsigned percent)
{
    struct quota quota = make_groups("cpu");

    /* With the greatest weight, only the quota keeps its processes from a CPU. */
    if (quota.is_version_1)
        set(quota.outer, "cpu.shares", "262144");
    else
        set(quota.outer, "cpu.weight", "10000");
    quota_set(quota, percent);
    return quota;
}

struct quota quota_of_memory(unsigned mib)
{
    struct quota quota = make_groups("memory");

    set(quota.outer, quota.is_version_1 ? "memory.limit_in_bytes" : "memory.max",
        format("%uM", mib));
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
