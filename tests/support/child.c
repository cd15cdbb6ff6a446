#include "support/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#define POLL_US 5000

static VEC(struct child *) children;

static int memory_file(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);

    cr_assert(fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0, "memfd: %s", strerror(errno));
    return fd;
}

static const char *contents(int fd)
{
    struct stat status;

    cr_assert(fstat(fd, &status) == 0);
    char *text = arena_array(&test_arena, char, (size_t)status.st_size + 1);

    cr_assert(pread(fd, text, (size_t)status.st_size, 0) == status.st_size);
    return text;
}

static _Noreturn void become(words command, const struct child *child, int input, pid_t parent)
{
    sigset_t none;

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(127);
    setpgid(0, 0);
    /* A shell starts background jobs, which may be this test program, with SIGINT ignored. */
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(input, STDIN_FILENO);
    dup2(child->out, STDOUT_FILENO);
    dup2(child->err, STDERR_FILENO);
    execvp(command[0], (char *const *)command);
    perror(command[0]);
    _exit(127);
}

struct child *child_start(words command)
{
    struct child *child = arena_new(&test_arena, struct child);
    pid_t parent = getpid();
    int ends[2];

    cr_assert(pipe2(ends, O_CLOEXEC) == 0, "pipe: %s", strerror(errno));
    *child = (struct child){
        .command = command[0], .input = ends[1], .out = memory_file(), .err = memory_file()};
    for (words word = command + 1; *word; word++)
        child->command = format("%s %s", child->command, *word);

    signal(SIGPIPE, SIG_IGN);
    child->pid = fork();
    cr_assert(child->pid >= 0, "fork: %s", strerror(errno));
    if (child->pid == 0)
        become(command, child, ends[0], parent);
    setpgid(child->pid, child->pid);
    close(ends[0]);
    vec_push(&test_arena, &children, child);
    return child;
}

/* Until the child is reaped its id cannot be reused, so the group that is killed is ours. */
static void kill_and_reap(struct child *child)
{
    int status = 0;

    kill(-child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    child->reaped = true;
}

bool child_running(struct child *child)
{
    siginfo_t exited = {0};

    if (child->reaped)
        return false;
    cr_assert(waitid(P_PID, (id_t)child->pid, &exited, WEXITED | WNOHANG | WNOWAIT) == 0);
    if (exited.si_pid != 0)
        kill_and_reap(child);
    return !child->reaped;
}

static const char *describe(const struct child *child)
{
    /* Criterion cannot carry a long message. */
    return format("%s\nstatus: %s\nstderr: %.450s\nstdout: %.200s", child->command,
                  child->reaped ? format("%d", child->status) : "running", contents(child->err),
                  contents(child->out));
}

void child_nudge(struct child *child)
{
    cr_assert(write(child->input, "\n", 1) == 1, "cannot write to %s", describe(child));
}

void child_signal(struct child *child, int signal)
{
    cr_assert(child_running(child), "too late to signal %s", describe(child));
    cr_assert(kill(-child->pid, signal) == 0);
}

static const char *find_line(const char *text, const char *prefix, unsigned nth)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        if (text_starts(text, prefix) && --nth == 0)
            return arena_strndup(&test_arena, text, (size_t)(end - text));
    return NULL;
}

const char *child_await_line(struct child *child, int stream, const char *prefix, unsigned nth)
{
    uint64_t deadline = deadline_from_now();

    for (;; usleep(POLL_US)) {
        bool more_may_come = child_running(child) && monotonic_ns() < deadline;
        const char *text = contents(stream);
        const char *line = find_line(text, prefix, nth);

        if (line)
            return line;
        cr_assert(more_may_come, "no line %u that starts with \"%s\" from %s", nth, prefix,
                  describe(child));
        arena_drop(&test_arena, (void *)text);
    }
}

static struct outcome wait_until(struct child *child, uint64_t deadline)
{
    for (; child_running(child); usleep(POLL_US))
        cr_assert(monotonic_ns() < deadline, "gave up waiting for %s", describe(child));
    return (struct outcome){child->status, contents(child->out), contents(child->err)};
}

struct outcome child_wait(struct child *child)
{
    return wait_until(child, deadline_from_now());
}

struct outcome child_wait_longer(struct child *child)
{
    return wait_until(child, deadline_from_now() + (3 * patience_ns()));
}

struct outcome child_finish(struct child *child)
{
    file_close(&child->input);
    return child_wait(child);
}

void assert_status(struct outcome outcome, int expected)
{
    cr_assert(outcome.status == expected,
              "exit status %d, expected %d\nstderr: %.600s\nstdout: %.200s", outcome.status,
              expected, outcome.err, outcome.out);
}

struct outcome run(words command)
{
    return child_finish(child_start(command));
}

const char *run_ok(words command)
{
    struct child *child = child_start(command);
    struct outcome outcome = child_finish(child);

    cr_assert(outcome.status == 0, "failed: %s", describe(child));
    return outcome.out;
}

void children_kill(void)
{
    vec_each(child, &children)
        if (!(*child)->reaped)
            kill_and_reap(*child);
}
