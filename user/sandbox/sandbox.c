/*
 * The child is this program run again. A plain fork would keep gctrace's mappings of the BPF maps,
 * which are writable, and the locks that its other threads hold.
 *
 * The parent never waits on the socket. One epoll descriptor stands for the socket and for the
 * timer that bounds a request, so an event loop and a blocking caller drive the same code.
 */
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/self.h"
#include "base/stop.h"
#include "base/units.h"
#include "sandbox/queries.h"

#define MAX_QUERIES 1024 /* in one request */

struct sandbox {
    struct arena arena;
    const struct sandbox_service *service;
    int epoll, timer;
    int pid, pidfd, socket; /* of the child */

    bool asking, sending;
    struct parcel out, in;
    const struct debug_search *search;
    unsigned queries;
    bool gave_file;
    int download;          /* the socket from query_download(), or -1 */
    uint64_t time_left_ns; /* the timer stands still while a query is answered */
};

static int watch(const struct sandbox *sandbox, int operation, int fd, uint32_t events)
{
    return epoll_ctl(sandbox->epoll, operation, fd, &(struct epoll_event){.events = events});
}

/* A time of 0 stops the timer. Returns the time that was left on it. */
static uint64_t set_timer(const struct sandbox *sandbox, uint64_t ns)
{
    struct itimerspec old, new = {.it_value = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)}};
    timerfd_settime(sandbox->timer, 0, &new, &old);
    return (uint64_t)old.it_value.tv_sec * NS_PER_S + (uint64_t)old.it_value.tv_nsec;
}

static int cannot_start(int code, struct error *error)
{
    error_set(error, code, "cannot start the process that parses files");
    return advise(error, "raise the limits on processes and open files (ulimit -u and -n), and "
                         "check that /proc is mounted");
}

struct sandbox *sandbox_new(const struct sandbox_service *service, struct error *error)
{
    struct sandbox *sandbox = arena_new_owner(
        struct sandbox, .service = service, .epoll = epoll_create1(EPOLL_CLOEXEC),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), .pidfd = -1,
        .socket = -1, .download = -1, .out = EMPTY_PARCEL, .in = EMPTY_PARCEL);
    if (sandbox->epoll >= 0 && sandbox->timer >= 0 &&
        watch(sandbox, EPOLL_CTL_ADD, sandbox->timer, EPOLLIN) == 0)
        return sandbox;
    cannot_start(errno, error);
    sandbox_free(sandbox);
    return NULL;
}

/* Closing alone would leave the socket in the epoll set while a forked child has a copy of it. */
static void close_watched(const struct sandbox *sandbox, int *socket)
{
    watch(sandbox, EPOLL_CTL_DEL, *socket, 0);
    file_close(socket);
}

/* Says how the child ended, if that is known: an ignored SIGCHLD discards it. */
static siginfo_t end_child(struct sandbox *sandbox)
{
    siginfo_t ending = {0};
    if (sandbox->pidfd >= 0)
        pidfd_send_signal(sandbox->pidfd, SIGKILL, NULL, 0);
    else if (sandbox->pid)
        kill(sandbox->pid, SIGKILL);
    while (sandbox->pid && waitid(P_PID, (id_t)sandbox->pid, &ending, WEXITED) < 0 &&
           errno == EINTR)
        continue;
    close_watched(sandbox, &sandbox->socket);
    close_watched(sandbox, &sandbox->download);
    file_close(&sandbox->pidfd);
    parcel_release(&sandbox->out);
    parcel_release(&sandbox->in);
    set_timer(sandbox, 0);
    sandbox->pid = 0;
    sandbox->asking = sandbox->sending = false;
    return ending;
}

void sandbox_stop(struct sandbox *sandbox)
{
    if (sandbox->pid)
        end_child(sandbox);
}

void sandbox_free(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    sandbox_stop(sandbox);
    file_close(&sandbox->epoll);
    file_close(&sandbox->timer);
    arena_release(&sandbox->arena);
}

int sandbox_pid(const struct sandbox *sandbox)
{
    return sandbox->pid;
}

int sandbox_fd(const struct sandbox *sandbox)
{
    return sandbox->epoll;
}

/* Ctrl-C and service managers signal the child too. Block that: the report may still need it. */
static void choose_signals(posix_spawnattr_t *attributes)
{
    static const int own[] = {SIGPROF, SIGABRT, SIGBUS, SIGSEGV, SIGILL, SIGFPE};
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(&signals, own[i]);
    posix_spawnattr_setsigmask(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

/* Returns 0 or an errno value. Only LD_LIBRARY_PATH is passed on: other variables may be secret. */
static int spawn(struct sandbox *sandbox, int channel)
{
    struct arena scratch = {0};
    const char *libraries = getenv("LD_LIBRARY_PATH");
    const char *argv[] = {SANDBOX_PROGRAM, sandbox->service->name, NULL};
    char *environment[] = {
        libraries ? arena_printf(&scratch, "LD_LIBRARY_PATH=%s", libraries) : NULL, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    choose_signals(&attributes);
    int code = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    if (!code)
        code = self_spawn(&sandbox->pid, &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    arena_release(&scratch);
    return code;
}

static int start_child(struct sandbox *sandbox, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return cannot_start(errno, error);
    sandbox->socket = ends[0];
    int code = spawn(sandbox, ends[1]);
    close(ends[1]);
    if (!code && ((sandbox->pidfd = pidfd_open(sandbox->pid, 0)) < 0 ||
                  fcntl(sandbox->socket, F_SETFL, O_NONBLOCK) < 0 ||
                  watch(sandbox, EPOLL_CTL_ADD, sandbox->socket, EPOLLIN) < 0))
        code = errno;
    if (code)
        end_child(sandbox);
    return code ? cannot_start(code, error) : 0;
}

/* A failed send is not reported here: the socket stays broken, and the next read finds that out. */
static void send_more(struct sandbox *sandbox)
{
    bool sending = channel_send(sandbox->socket, &sandbox->out) == TRANSFER_PENDING;
    if (!sending)
        parcel_release(&sandbox->out);
    if (sending != sandbox->sending)
        watch(sandbox, EPOLL_CTL_MOD, sandbox->socket, sending ? EPOLLIN | EPOLLOUT : EPOLLIN);
    sandbox->sending = sending;
}

int sandbox_send(struct sandbox *sandbox, struct message *request, int fd,
                 const struct debug_search *search, struct error *error)
{
    int copy = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    int code = errno;
    struct parcel parcel = parcel_of(MESSAGE_REQUEST, request, copy);
    if (fd >= 0 && copy < 0 ? cannot_start(code, error)
                            : !sandbox->pid && start_child(sandbox, error) < 0) {
        parcel_release(&parcel);
        return -1;
    }
    sandbox->out = parcel;
    sandbox->search = search;
    sandbox->queries = 0;
    sandbox->gave_file = false;
    sandbox->asking = true;
    set_timer(sandbox, sandbox->service->wall_ns);
    send_more(sandbox);
    return 0;
}

static void send_reply(struct sandbox *sandbox)
{
    set_timer(sandbox, sandbox->time_left_ns > NS_PER_S ? sandbox->time_left_ns : NS_PER_S);
    sandbox->gave_file |= sandbox->out.fd >= 0;
    send_more(sandbox);
}

static bool take_query(struct sandbox *sandbox)
{
    struct debug_query query;
    if (!query_take(&sandbox->in.message, &query) || ++sandbox->queries > MAX_QUERIES)
        return false;
    sandbox->time_left_ns = set_timer(sandbox, 0);
    bool is_remote = query.place == DEBUG_ON_SERVER;
    if (is_remote && sandbox->search)
        sandbox->download = query_download(query.name);
    if (sandbox->download < 0 || watch(sandbox, EPOLL_CTL_ADD, sandbox->download, EPOLLIN) < 0) {
        file_close(&sandbox->download);
        sandbox->out = query_reply(is_remote ? NULL : sandbox->search, &query);
        send_reply(sandbox);
    }
    parcel_release(&sandbox->in);
    return true;
}

static void pass_on_download(struct sandbox *sandbox)
{
    struct parcel *reply = &sandbox->out;
    if (channel_receive(sandbox->download, reply, SIZE_MAX, true) == TRANSFER_PENDING)
        return;
    close_watched(sandbox, &sandbox->download);
    *reply = parcel_of(MESSAGE_FILE, &reply->message, reply->fd);
    send_reply(sandbox);
}

static bool is_limited_below(size_t memory)
{
    struct rlimit space, data;
    return getrlimit(RLIMIT_AS, &space) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
           (space.rlim_cur < memory || data.rlim_cur < memory);
}

static int explain_death(struct sandbox *sandbox, struct error *error)
{
    const struct sandbox_service *service = sandbox->service;
    siginfo_t ending = end_child(sandbox);
    int status = ending.si_status;
    bool exited = ending.si_code == CLD_EXITED, killed = ending.si_pid && !exited;
    if (exited && status == SANDBOX_UNCONFINED) {
        error_set(error, EPERM, "cannot confine the process that parses files");
        return advise(error, "gctrace needs a kernel with seccomp filters, and leave to call "
                             "prctl, capset and setrlimit");
    }
    if (exited && status == SANDBOX_OUT_OF_MEMORY && is_limited_below(service->memory))
        return fail_errno(error, ENOMEM, "the parser is held to gctrace's own limit");
    if (exited && status == SANDBOX_OUT_OF_MEMORY)
        return fail(error, "the parser ran out of memory, of which it gets %s at most",
                    human_bytes(service->memory).text);
    if (killed && status == SIGPROF)
        return fail(error, "the parser needed more than %s of CPU time",
                    human_duration(service->cpu_ns).text);
    if (killed)
        return fail(error, "the parser %s (SIG%s)", status == SIGKILL ? "was killed" : "crashed",
                    sigabbrev_np(status) ?: "RT");
    return fail(error, "the parser crashed");
}

int sandbox_poll(struct sandbox *sandbox, struct message *answer, struct error *error)
{
    if (!sandbox->pid)
        return 0;
    if (sandbox->download >= 0)
        pass_on_download(sandbox);
    if (sandbox->sending)
        send_more(sandbox);
    struct parcel *in = &sandbox->in;
    enum transfer transfer =
        channel_receive(sandbox->socket, in, sandbox->service->longest_answer, false);
    uint64_t expirations;
    if (transfer == TRANSFER_BROKEN)
        return explain_death(sandbox, error);
    if (transfer == TRANSFER_PENDING) {
        if (read(sandbox->timer, &expirations, sizeof(expirations)) < 0)
            return 0;
        end_child(sandbox);
        return fail(error, "the parser gave no answer in %s",
                    human_duration(sandbox->service->wall_ns).text);
    }
    bool expected =
        transfer == TRANSFER_DONE && sandbox->asking && !sandbox->sending && sandbox->download < 0;
    if (expected && in->header.kind == MESSAGE_QUERY && take_query(sandbox))
        return 0;
    if (!expected || in->header.kind != MESSAGE_ANSWER) {
        end_child(sandbox);
        return fail(error, "the parser's answer %s",
                    transfer == TRANSFER_TOO_LONG ? "is too long" : "makes no sense");
    }
    *answer = in->message;
    *in = EMPTY_PARCEL;
    sandbox->asking = false;
    set_timer(sandbox, 0);
    return 1;
}

bool sandbox_gave_debug_file(const struct sandbox *sandbox)
{
    return sandbox->gave_file;
}

void sandbox_wait(const struct sandbox *sandbox)
{
    poll(&(struct pollfd){sandbox->epoll, POLLIN, 0}, 1, STOP_POLL_MS);
}

int sandbox_call(struct sandbox *sandbox, struct message *request, int fd,
                 const struct debug_search *search, struct message *answer, struct error *error)
{
    int status = sandbox_send(sandbox, request, fd, search, error);
    while (status == 0 && !stop_is_overdue(STOP_WORK_NS)) {
        sandbox_wait(sandbox);
        status = sandbox_poll(sandbox, answer, error);
    }
    if (status != 0)
        return status < 0 ? -1 : 0;
    end_child(sandbox);
    error_set(error, 0, "gctrace was told to end before the parser had answered");
    return advise(error, "Ctrl-C and -d wait for it");
}
