/*
 * A BPF program cannot sleep. It could send SIGSTOP, but the parent would see that stop and the
 * process the SIGCONT that ends it, and nothing would end it if gctrace died.
 *
 * A ptrace stop is seen by the tracer alone, and ends if the tracer dies. But a process that is
 * always under ptrace cannot be debugged, and its signals are slow. So the BPF program wakes a
 * real-time thread here and spins for a moment, in which that thread seizes the target. It lets
 * go by exiting, which unlike PTRACE_DETACH works in any state of the target and loses no signal.
 * So each hold uses up one of the threads that listen, and starts another in its place.
 *
 * The thread can come late, or be refused. The target then runs on, and holder_await() says so.
 *
 * The thread also keeps the hold's deadline, since the event loop may be what is stuck. After one
 * hold has run out, no other begins until the loop has caught up with it. Otherwise a program would
 * wait that long again for each library that it loads.
 */
#include "kernel/holder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"
#include "base/units.h"
#include "proc/process.h"

/* On a busy machine it takes longer to start a thread than the next target can wait. */
#define LISTENERS 8
#define USUAL_LIMIT_NS (4 * NS_PER_S)
/* An older request is ignored: its thread has run on, and the id may even have been reused. */
#define STALE_NS (250 * NS_PER_MS)
/* The longest wait for one of the holder's own threads to seize or let go of a target. */
#define THREAD_WAIT_NS NS_PER_S
#define EXIT_POLL_US 200
#define SEIZING_US 10000
/* The probed instruction runs before the stop, and may move the stack pointer. */
#define STACK_SLACK 16

/* Created by the event loop or by a listener thread, whichever sees the notice first. */
struct hold {
    uint64_t time_ns;
    uint32_t thread;
    bool tried, seized, released;
    bool is_overdue; /* it was let go at its deadline, and the loop has not released it */
    unsigned users;  /* of those two, how many have not finished with it */
};

struct holder {
    struct arena arena;
    struct engine *engine;
    uint64_t limit_ns;
    sigset_t earlier_mask;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    VEC(struct hold *) holds;
    unsigned threads, listeners;
    unsigned overdue, suspending;
    bool closing;

    /* For the listeners. The event loop never takes this lock, so it cannot make them late. */
    pthread_mutex_t ring_lock;
    struct ring_buffer *requests;
    int ring, closed, stop_signals;
    sem_t has_started;
    struct gct_notice request;
};

uint64_t hold_limit_ns(void)
{
    const char *text = getenv(HOLD_LIMIT_VARIABLE);
    uint64_t ns;
    return text && parse_duration(text, &ns) ? ns : USUAL_LIMIT_NS;
}

static bool may_hold(const struct holder *holder)
{
    return !holder->overdue && !holder->suspending && !holder->closing;
}

static void announce_change(struct holder *holder)
{
    engine_allow_holds(holder->engine, may_hold(holder));
    pthread_cond_broadcast(&holder->changed);
}

/* Waits for announce_change(). Returns false on timeout. Needs the lock. */
static bool await_change(struct holder *holder, uint64_t until)
{
    struct timespec deadline = monotonic_deadline(until);
    return pthread_cond_clockwait(&holder->changed, &holder->lock, CLOCK_MONOTONIC, &deadline) == 0;
}

static struct hold *hold_for(struct holder *holder, const struct gct_notice *notice)
{
    vec_each(hold, &holder->holds)
        if ((*hold)->thread == notice->thread && (*hold)->time_ns == notice->time_ns)
            return *hold;
    struct hold *hold = arena_new(&holder->arena, struct hold);
    *hold = (struct hold){.time_ns = notice->time_ns, .thread = notice->thread, .users = 2};
    return *vec_push(&holder->arena, &holder->holds, hold);
}

static void finish_with(struct holder *holder, struct hold *hold)
{
    announce_change(holder);
    if (--hold->users)
        return;
    for (size_t i = 0; i < holder->holds.len; i++)
        if (holder->holds.at[i] == hold)
            holder->holds.at[i] = holder->holds.at[--holder->holds.len];
    arena_drop(&holder->arena, hold);
}

/* The negative result makes libbpf stop after this one. */
static int take_request(void *context, void *data, size_t size)
{
    (void)size;
    ((struct holder *)context)->request = *(const struct gct_notice *)data;
    return -EAGAIN;
}

static bool next_request(struct holder *holder, struct gct_notice *request)
{
    pthread_mutex_lock(&holder->ring_lock);
    bool taken = ring_buffer__consume(holder->requests) < 0;
    *request = holder->request;
    pthread_mutex_unlock(&holder->ring_lock);
    return taken;
}

/* The kernel lets go of a target only when the thread that seized it has gone. */
static void let_all_go(struct holder *holder)
{
    struct arena scratch = {0};
    u64_vec held = {0};
    uint64_t until = monotonic_ns() + THREAD_WAIT_NS;
    pthread_mutex_lock(&holder->lock);
    holder->suspending++;
    announce_change(holder);
    vec_each(hold, &holder->holds)
        vec_push(&scratch, &held, (*hold)->thread);
    pthread_mutex_unlock(&holder->lock);
    /* A thread that is being seized right now is not in `held`. Allow time for it to be let go. */
    usleep(SEIZING_US);
    vec_each(thread, &held)
        while (thread_tracer((int)*thread) && monotonic_ns() < until)
            usleep(EXIT_POLL_US);
    arena_release(&scratch);
}

static sigset_t signals_that_suspend(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGTTIN);
    sigaddset(&signals, SIGTTOU);
    return signals;
}

/*
 * Lets all targets go, and then lets the pending signal suspend gctrace. Returns when gctrace is
 * continued. The signal is not read, so that a SIGCONT which comes meanwhile still cancels it.
 */
static void suspend(struct holder *holder)
{
    let_all_go(holder);
    sigset_t signals = signals_that_suspend();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    pthread_mutex_lock(&holder->lock);
    holder->suspending--;
    announce_change(holder);
    pthread_mutex_unlock(&holder->lock);
}

/* False when the holder closes. */
static bool await_request(struct holder *holder, struct gct_notice *request)
{
    struct pollfd sources[] = {
        {holder->closed, POLLIN, 0}, {holder->stop_signals, POLLIN, 0}, {holder->ring, POLLIN, 0}};
    while (!sources[0].revents && !next_request(holder, request))
        if (poll(sources, COUNT_OF(sources), -1) > 0 && sources[1].revents)
            suspend(holder);
    return !sources[0].revents;
}

static bool seize(const struct gct_notice *request)
{
    return monotonic_ns() - request->time_ns < STALE_NS &&
           ptrace(PTRACE_SEIZE, request->thread, 0, 0) == 0 &&
           ptrace(PTRACE_INTERRUPT, request->thread, 0, 0) == 0;
}

static int start_listeners(struct holder *holder);

static void keep(struct holder *holder, struct hold *hold)
{
    while (!hold->released && may_hold(holder)) {
        if (await_change(holder, hold->time_ns + holder->limit_ns) || hold->released)
            continue;
        hold->is_overdue = true;
        holder->overdue++;
    }
    hold->seized = false;
}

static void *hold_one(void *context)
{
    struct holder *holder = context;
    /* Without CAP_SYS_NICE this fails, and a busy machine makes more holds late. */
    const struct sched_param lowest = {.sched_priority = 1};
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest) == 0)
        engine_note_real_time_holder(holder->engine);
    pthread_setname_np(pthread_self(), HOLDER_THREAD_NAME);
    sem_post(&holder->has_started);
    struct gct_notice request;
    bool asked = await_request(holder, &request);
    bool seized = asked && seize(&request);

    pthread_mutex_lock(&holder->lock);
    holder->listeners--;
    if (asked) {
        struct hold *hold = hold_for(holder, &request);
        hold->tried = true;
        hold->seized = seized;
        start_listeners(holder);
        pthread_cond_broadcast(&holder->changed);
        if (seized)
            keep(holder, hold);
        finish_with(holder, hold);
    }
    holder->threads--;
    pthread_cond_broadcast(&holder->changed);
    pthread_mutex_unlock(&holder->lock);
    return NULL;
}

/* Needs the lock. Returns an errno value if no thread listens and none can be started. */
static int start_listeners(struct holder *holder)
{
    int code = 0;
    while (!code && !holder->closing && holder->listeners < LISTENERS) {
        code = thread_start(NULL, hold_one, holder);
        holder->listeners += !code;
        holder->threads += !code;
    }
    return holder->listeners ? 0 : code;
}

struct holder *holder_open(struct engine *engine, struct error *error)
{
    sigset_t stopping = signals_that_suspend();
    struct holder *holder =
        arena_new_owner(struct holder, .engine = engine, .limit_ns = hold_limit_ns(),
                        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER,
                        .ring_lock = PTHREAD_MUTEX_INITIALIZER, .ring = engine_holds_fd(engine),
                        .closed = eventfd(0, EFD_CLOEXEC),
                        .stop_signals = signalfd(-1, &stopping, SFD_CLOEXEC | SFD_NONBLOCK));
    sem_init(&holder->has_started, 0, 0);
    pthread_sigmask(SIG_BLOCK, &stopping, &holder->earlier_mask);
    if (holder->closed >= 0 && holder->stop_signals >= 0)
        holder->requests = ring_buffer__new(holder->ring, take_request, holder, NULL);
    int code = errno;
    pthread_mutex_lock(&holder->lock);
    code = holder->requests ? start_listeners(holder) : code;
    bool started = holder->listeners > 0;
    pthread_mutex_unlock(&holder->lock);
    /* On a busy machine, the command could reach its first hold before any thread has run. */
    if (started && TEMP_FAILURE_RETRY(sem_wait(&holder->has_started)) == 0)
        return holder;
    holder_free(holder);
    error_set(error, code, "cannot start the thread that holds a command while it is probed");
    error_advise(error, "raise the limits on processes and open files (ulimit -u and -n), or "
                        "attach with -p");
    return NULL;
}

void holder_free(struct holder *holder)
{
    if (!holder)
        return;
    pthread_mutex_lock(&holder->lock);
    holder->closing = true;
    eventfd_write(holder->closed, 1);
    announce_change(holder);
    while (holder->threads)
        pthread_cond_wait(&holder->changed, &holder->lock);
    pthread_mutex_unlock(&holder->lock);
    ring_buffer__free(holder->requests);
    file_close(&holder->closed);
    file_close(&holder->stop_signals);
    pthread_sigmask(SIG_SETMASK, &holder->earlier_mask, NULL);
    arena_release(&holder->arena);
}

bool holder_has(struct holder *holder, const struct gct_notice *notice)
{
    uint64_t until = monotonic_ns() + THREAD_WAIT_NS;
    pthread_mutex_lock(&holder->lock);
    const struct hold *hold = hold_for(holder, notice);
    /* Earlier threads may have failed to start their successors. */
    while (!hold->tried && start_listeners(holder) == 0 && await_change(holder, until))
        continue;
    bool seized = hold->seized;
    pthread_mutex_unlock(&holder->lock);
    return seized;
}

bool holder_await(struct holder *holder, const struct gct_notice *notice)
{
    if (!holder || !notice->waits || !holder_has(holder, notice))
        return false;
    uint64_t stopped_at = thread_stopped_at((int)notice->thread);
    return stopped_at + STACK_SLACK >= notice->stack_pointer &&
           stopped_at <= notice->stack_pointer + STACK_SLACK;
}

void holder_release(struct holder *holder, const struct gct_notice *notice)
{
    if (!holder || !notice->waits)
        return;
    pthread_mutex_lock(&holder->lock);
    struct hold *hold = hold_for(holder, notice);
    hold->released = true;
    holder->overdue -= hold->is_overdue;
    finish_with(holder, hold);
    pthread_mutex_unlock(&holder->lock);
}
