#include "proc/guardian.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void reap(int pid)
{
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/*
 * A process group that is orphaned while a member is stopped gets SIGHUP, which would kill the
 * command. It is not orphaned while it has a member whose parent is in another group.
 */
static int keep_group(int group)
{
    int parent = getpid(), keeper = fork();
    if (keeper == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (getppid() == parent)
            pause();
        _exit(0);
    }
    if (keeper > 0)
        setpgid(keeper, group);
    return keeper;
}

static _Noreturn void guard(int channel, void (*rescue)(void *), void *context)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* Out of reach of what kills gctrace by its name or by its group. */
    prctl(PR_SET_NAME, "probe-guardian");
    int group = getpgrp();
    setpgid(0, 0);
    dup2(channel, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    int keeper = keep_group(group);

    char dismissed;
    send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
    if (read(STDIN_FILENO, &dismissed, 1) != 1)
        rescue(context);
    if (keeper > 0 && kill(keeper, SIGKILL) == 0)
        reap(keeper);
    _exit(0);
}

int guardian_start(struct guardian *guardian, void (*rescue)(void *context), void *context,
                   struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, errno, "cannot start the guardian process");
    int pid = fork(), code = errno;
    if (pid == 0) {
        close(ends[0]);
        guard(ends[1], rescue, context);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        error_set(error, code, "cannot start the guardian process");
        return advise(error, "raise the limit on processes (ulimit -u), or attach with -p");
    }
    *guardian = (struct guardian){pid, ends[0]};
    char ready;
    return read(guardian->channel, &ready, 1) == 1
               ? 0
               : fail(error, "the guardian process was killed as it started");
}

void guardian_dismiss(struct guardian *guardian)
{
    if (!guardian->pid)
        return;
    send(guardian->channel, "", 1, MSG_NOSIGNAL);
    close(guardian->channel);
    reap(guardian->pid);
    *guardian = (struct guardian){0};
}
