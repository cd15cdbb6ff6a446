#include "proc/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static _Noreturn void run_child(int channel, char *const *argv, const sigset_t *mask)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
    char go;
    if (read(channel, &go, 1) == 1) {
        execvp(argv[0], argv);
        int code = errno;
        send(channel, &code, sizeof(code), MSG_NOSIGNAL);
    }
    _exit(127);
}

int child_fork(struct child *child, char *const *argv, const sigset_t *mask, struct error *error)
{
    int ends[2];
    *child = (struct child){.pid = -1, .channel = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, errno, "cannot run %s", argv[0]);
    *child = (struct child){.pid = fork(), .channel = ends[0]};
    if (child->pid == 0) {
        close(ends[0]);
        run_child(ends[1], argv, mask);
    }
    int code = errno;
    close(ends[1]);
    return child->pid < 0 ? fail_errno(error, code, "cannot run %s", argv[0]) : 0;
}

int child_release(struct child *child, const char *program, struct error *error)
{
    int code = 0;
    if (send(child->channel, "", 1, MSG_NOSIGNAL) < 0 ||
        read(child->channel, &code, sizeof(code)) < 0)
        code = errno;
    file_close(&child->channel);
    child->running = !code;
    if (!code)
        return 0;
    error_set(error, code, "cannot run %s", program);
    return advise(error, code == ENOENT ? "check the name, or give the full path: sudo resets PATH"
                                        : "check that it is an executable file");
}

int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int child_wait(struct child *child)
{
    int status = 0;
    file_close(&child->channel);
    while (child->pid > 0 && waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->pid = -1;
    return shell_status(status);
}
