#include "cli/signals.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/stop.h"
#include "base/thread.h"

static _Atomic int child;
static struct watch wake_up;

sigset_t signals_that_stop(void)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&caught, SIGHUP);
    return caught;
}

static void *await_signals(void *unused)
{
    const sigset_t caught = signals_that_stop();
    for (siginfo_t signal;;) {
        if (sigwaitinfo(&caught, &signal) < 0)
            continue;
        /* The terminal's signals (SI_KERNEL) reach the child by themselves. Forward the rest. */
        int pid = child;
        if (pid > 0 && signal.si_code != SI_KERNEL)
            kill(pid, signal.si_signo);
        stop_request(signal.si_signo);
        eventfd_write(wake_up.fd, 1);
    }
    return unused;
}

static void on_wake_up(void *unused)
{
    (void)unused;
    eventfd_read(wake_up.fd, &(eventfd_t){0});
}

int signals_catch(struct loop *loop, sigset_t *original, struct error *error)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return fail_errno(error, errno, "cannot wait for signals");
    if (loop_add(loop, &wake_up, fd, on_wake_up, NULL, error) < 0)
        return -1;
    int code = thread_start(NULL, await_signals, NULL);
    if (code) {
        error_set(error, code, "cannot start the thread that waits for signals");
        return advise(error, "raise the limits on processes and memory (ulimit -u and -v)");
    }
    sigset_t caught = signals_that_stop();
    pthread_sigmask(SIG_BLOCK, &caught, original);
    return 0;
}

void signals_forward_to(int pid)
{
    child = pid;
}
