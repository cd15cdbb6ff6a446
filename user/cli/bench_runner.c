#include "cli/bench_runner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/self.h"
#include "base/stop.h"
#include "cli/signals.h"
#include "proc/launch.h"

#define DEFAULT_MAX_TARGETS 512
#define MESSAGES_SHOWN 2048 /* bytes */

static void pass(struct bench_runner *runner, const char *option, const char *value)
{
    if (value)
        vec_push(&runner->arena, &runner->arguments,
                 arena_printf(&runner->arena, "--%s=%s", option, value));
}

static void pass_each(struct bench_runner *runner, const char *option, const string_vec *values)
{
    vec_each(value, values)
        pass(runner, option, *value);
}

static void pass_options(struct bench_runner *runner, const struct options *options)
{
    struct arena *arena = &runner->arena;
    vec_push(arena, &runner->arguments, "gctrace");
    vec_push(arena, &runner->arguments, "--follow");
    if (options->full_command)
        vec_push(arena, &runner->arguments, "--full-command");
    if (options->count.callbacks)
        vec_push(arena, &runner->arguments, "--count");
    pass_each(runner, "count", &options->count.functions);
    pass_each(runner, "phase", &options->phases);
    pass_each(runner, "profile", &options->profiles);
    pass_each(runner, "debug-dir", &options->debug_directories);
    pass(runner, "runtime", options->runtime);
    pass(runner, "link", link_option_names[options->link]);
    pass(runner, "max-targets",
         arena_printf(arena, "%" PRIu64, options->max_targets ?: DEFAULT_MAX_TARGETS));
    pass(runner, "format", "json");
    pass(runner, "max-overhead",
         options->max_overhead > 0 && isfinite(options->max_overhead)
             ? arena_printf(arena, "%g", 100 * options->max_overhead)
             : "none");
}

void bench_runner_init(struct bench_runner *runner, const struct options *options)
{
    *runner = (struct bench_runner){0};
    pass_options(runner, options);
    signal(SIGCHLD, SIG_DFL);
    runner->awaited = signals_that_stop();
    sigaddset(&runner->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &runner->awaited, &runner->original);
}

/* A second copy of the interrupting signal may be pending. Unblocking it would lose the report. */
void bench_runner_finish(struct bench_runner *runner)
{
    if (runner->interrupted && stop_is_overdue(0))
        return;
    while (runner->interrupted && sigtimedwait(&runner->awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &runner->original, NULL);
}

void bench_runner_release(struct bench_runner *runner)
{
    arena_release(&runner->arena);
}

/* A run is a process group of its own, so that a signal can reach all that the shell started. */
static int spawn(struct bench_runner *runner, const char *command, const char *recording,
                 int messages, pid_t *pid)
{
    const char *last[] = {"-o", recording, "--", "/bin/sh", "-c", command, NULL};
    const char **argv =
        arena_array(&runner->arena, const char *, runner->arguments.len + COUNT_OF(last));
    memcpy((void *)argv, (void *)runner->arguments.at, runner->arguments.len * sizeof(*argv));
    memcpy((void *)(argv + runner->arguments.len), (void *)last, sizeof(last));

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &runner->original);
    int code = self_spawn(pid, &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    arena_drop(&runner->arena, (void *)argv);
    return code;
}

/*
 * Returns the status as a shell gives it. A run that ignores the first signal is killed by a
 * second, or when there is no more time to wait for it.
 */
static int await_run(struct bench_runner *runner, pid_t pid)
{
    const struct timespec slice = {.tv_nsec = STOP_POLL_MS * NS_PER_MS};
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        int received = sigtimedwait(&runner->awaited, NULL, runner->interrupted ? &slice : NULL);
        if (stop_is_overdue(STOP_WORK_NS))
            kill(-pid, SIGKILL);
        if (received < 0 || received == SIGCHLD)
            continue;
        stop_request(received);
        kill(-pid, runner->interrupted ? SIGKILL : SIGTERM);
        kill(-pid, SIGCONT);
        runner->interrupted = true;
    }
    return shell_status(status);
}

static const char *read_end(struct arena *arena, int fd)
{
    char *text = arena_array(arena, char, MESSAGES_SHOWN + 1);
    off_t size = lseek(fd, 0, SEEK_END);
    off_t start = size > MESSAGES_SHOWN ? size - MESSAGES_SHOWN : 0;
    return pread(fd, text, MESSAGES_SHOWN, start) > 0 ? text : NULL;
}

static int explain(const char *command, int status, bool recorded, struct error *error)
{
    /* gctrace passes the command's status on, and has 1 for failures of its own. */
    if (status == 1 && !recorded)
        error_set(error, 0, "'%s' failed with status 1, or could not be traced", command);
    else
        error_set(error, 0, "'%s' failed with status %d", command, status);
    return advise(error, "every run must succeed; try it alone: gctrace --follow -- sh -c COMMAND");
}

int bench_runner_record(struct bench_runner *runner, const char *command, const char *label,
                        const char *recording, struct error *error)
{
    int messages = memfd_create("stderr", MFD_CLOEXEC);
    if (messages < 0)
        return fail_errno(error, errno, "cannot make a file for the command's messages");
    pid_t pid;
    int result = 0;
    int code = spawn(runner, command, recording, messages, &pid);
    int status = code ? 0 : await_run(runner, pid);
    if (code) {
        result = fail_errno(error, code, "cannot run %s", self_path());
    } else if (runner->interrupted) {
        unlink(recording);
        result = fail(error, "interrupted");
    } else if (status) {
        runner->messages = read_end(&runner->arena, messages);
        result = explain(label, status, unlink(recording) == 0, error);
    }
    file_close(&messages);
    return result;
}
