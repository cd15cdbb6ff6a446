#include "cli/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"

static void on_signal(void *context)
{
    struct signals *signals = context;
    struct signalfd_siginfo signal;
    if (read(signals->watch.fd, &signal, sizeof(signal)) != sizeof(signal))
        return;
    /* A terminal signals the whole process group; anything else was meant for the child too. */
    if (signals->forward_to > 0 && signal.ssi_code != SI_KERNEL)
        kill(signals->forward_to, (int)signal.ssi_signo);
    signals->received = true;
}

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

int signals_catch(struct signals *signals, struct loop *loop, struct error *error)
{
    sigset_t caught = signals_that_stop();
    sigprocmask(SIG_BLOCK, &caught, &signals->original);
    int fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? fail_errno(error, errno, "cannot wait for signals")
                  : loop_add(loop, &signals->watch, fd, on_signal, signals, error);
}

void signals_release(struct signals *signals, struct loop *loop)
{
    int fd = signals->watch.active ? signals->watch.fd : -1;
    loop_remove(loop, &signals->watch);
    file_close(&fd);
}
