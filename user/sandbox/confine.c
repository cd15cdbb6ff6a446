#include "sandbox/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define NOBODY 65534
#define MAX_MAPPED_FILES (64ULL << 30)

/* Raising the score needs no privilege, but /proc may be read-only. */
static void volunteer_for_oom_killer(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0 && write(fd, "1000", 4) < 0)
        errno = 0;
    file_close(&fd);
}

static bool lower_limit(__rlimit_resource_t resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max = most < limit.rlim_cur ? most : limit.rlim_cur;
    return setrlimit(resource, &limit) == 0;
}

/* The limit is added to the memory already in use, which under a sanitizer is terabytes. */
static bool limit_memory(size_t memory)
{
    enum {
        SIZE,
        DATA = 5,
        FIELDS
    };
    struct arena scratch = {0};
    char *text = file_read(&scratch, AT_FDCWD, "/proc/self/statm", 256, NULL);
    rlim_t bytes[FIELDS] = {0};
    for (size_t i = 0; text && i < FIELDS; i++)
        bytes[i] = strtoull(text, &text, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    arena_release(&scratch);
    return bytes[SIZE] && lower_limit(RLIMIT_DATA, bytes[DATA] + memory) &&
           lower_limit(RLIMIT_AS, bytes[SIZE] + memory + MAX_MAPPED_FILES) &&
           lower_limit(RLIMIT_CORE, 0);
}

/*
 * Drops all capabilities, and becomes the user nobody. The user stays unchanged if gctrace may not
 * change it, could then not kill the child, or is in a user namespace that has no nobody.
 */
static bool drop_privileges(void)
{
    const uint32_t needed = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) < 0)
        return false;
    if ((held->effective & needed) == needed && setgroups(0, NULL) == 0 &&
        (setresgid(NOBODY, NOBODY, NOBODY) < 0 || setresuid(NOBODY, NOBODY, NOBODY) < 0) &&
        errno != EINVAL)
        return false;
    return syscall(SYS_capset, &header, none) == 0;
}

/* Other calls fail with EPERM, so that a library which tries something optional carries on. */
static bool filter_system_calls(int channel)
{
    static const int always[] = {
        SCMP_SYS(read),         SCMP_SYS(pread64),        SCMP_SYS(lseek),
        SCMP_SYS(fstat),        SCMP_SYS(close),          SCMP_SYS(brk),
        SCMP_SYS(munmap),       SCMP_SYS(mremap),         SCMP_SYS(rt_sigaction),
        SCMP_SYS(rt_sigreturn), SCMP_SYS(rt_sigprocmask), SCMP_SYS(setitimer),
        SCMP_SYS(getpid),       SCMP_SYS(gettid),         SCMP_SYS(clock_gettime),
        SCMP_SYS(sysinfo),      SCMP_SYS(exit_group),     SCMP_SYS(restart_syscall),
        SCMP_SYS(sigaltstack),
    };
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } sometimes[] = {
        {SCMP_SYS(recvmsg), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)channel, 0)},
        {SCMP_SYS(sendmsg), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)channel, 0)},
        /* Shared memory and stacks would not count against the limit. */
        {SCMP_SYS(mmap), SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_TYPE | MAP_GROWSDOWN, MAP_PRIVATE)},
        {SCMP_SYS(madvise), SCMP_A2(SCMP_CMP_EQ, MADV_DONTNEED, 0)},
        {SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFD, 0)},
        {SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0)},
        /* This is how glibc makes fstat(). */
        {SCMP_SYS(newfstatat), SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH, 0)},
        /* This is how glibc makes raise(). */
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0)},
    };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool made = filter;
    for (size_t i = 0; made && i < COUNT_OF(always); i++)
        made = seccomp_rule_add(filter, SCMP_ACT_ALLOW, always[i], 0) == 0;
    for (size_t i = 0; made && i < COUNT_OF(sometimes); i++)
        made = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, sometimes[i].call, 1,
                                      &sometimes[i].condition) == 0;
    made = made && seccomp_load(filter) == 0; /* which sets no_new_privs */
    seccomp_release(filter);
    return made;
}

bool confine(int channel, size_t memory)
{
    closefrom(channel + 1);
    volunteer_for_oom_killer();
    /* A change of user resets PR_SET_DUMPABLE and PR_SET_PDEATHSIG, so it must come first. */
    return limit_memory(memory) && drop_privileges() && prctl(PR_SET_DUMPABLE, 0) == 0 &&
           prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && filter_system_calls(channel);
}
