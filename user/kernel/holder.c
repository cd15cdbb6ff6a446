/*
 * A BPF program cannot sleep, but it can send SIGSTOP. That holds gctrace's own child. Any other
 * parent would see the stop, and su, script or a shell with job control would act on it.
 *
 * A ptrace stop is seen by the tracer alone, and ends if the tracer dies. But a process that is
 * always under ptrace cannot be debugged, and its signals are slow. So the BPF program wakes a
 * real-time thread here and spins for a moment, in which that thread seizes the target. It lets
 * go by exiting, which unlike PTRACE_DETACH works in any state of the target and loses no signal.
 * So each hold uses up one of the threads that listen, and starts another in its place.
 *
 * The thread can come late, or be refused. The target then runs on, and holder_has() says so.
 */
#include "kernel/holder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "proc/process.h"

/* On a busy machine it takes longer to start a thread than the next target can wait. */
#define LISTENERS 8
#define THREAD_STACK ((size_t)128 << 10)
/* After this long the thread is far away, and its id may even be another's. */
#define STALE_NS (100 * NS_PER_MS)
#define PATIENCE_S 1
/* The probed instruction runs before the stop, and may move the stack pointer. */
#define STACK_SLACK 16

/* Made by whichever comes to a notice first: the event loop, or a thread here. */
struct grip {
    uint64_t time_ns;
    uint32_t thread;
    bool tried, seized, released;
    unsigned users; /* of those two, how many have not finished with it */
};

struct holder {
    struct arena arena;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VEC(struct grip *) grips;
    unsigned threads, listeners;
    bool closing;

    /* For the listeners. The event loop never takes this lock, so it cannot make them late. */
    pthread_mutex_t ring_lock;
    struct ring_buffer *requests;
    int ring, closed;
    struct gct_notice request;
};

static struct grip *grip_for(struct holder *holder, const struct gct_notice *notice)
{
    vec_each(grip, &holder->grips)
        if ((*grip)->thread == notice->thread && (*grip)->time_ns == notice->time_ns)
            return *grip;
    struct grip *grip = arena_new(&holder->arena, struct grip);
    *grip = (struct grip){.time_ns = notice->time_ns, .thread = notice->thread, .users = 2};
    return *vec_push(&holder->arena, &holder->grips, grip);
}

static void finish_with(struct holder *holder, struct grip *grip)
{
    pthread_cond_broadcast(&holder->changed);
    if (--grip->users)
        return;
    for (size_t i = 0; i < holder->grips.len; i++)
        if (holder->grips.at[i] == grip)
            holder->grips.at[i] = holder->grips.at[--holder->grips.len];
    arena_drop(&holder->arena, grip);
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

/* False when the holder closes. */
static bool await_request(struct holder *holder, struct gct_notice *request)
{
    struct pollfd sources[] = {{holder->closed, POLLIN, 0}, {holder->ring, POLLIN, 0}};
    while (!sources[0].revents && !next_request(holder, request))
        poll(sources, COUNT_OF(sources), -1);
    return !sources[0].revents;
}

static bool seize(const struct gct_notice *request)
{
    return monotonic_ns() - request->time_ns < STALE_NS &&
           ptrace(PTRACE_SEIZE, request->thread, 0, 0) == 0 &&
           ptrace(PTRACE_INTERRUPT, request->thread, 0, 0) == 0;
}

static int start_listeners(struct holder *holder);

static void *hold_one(void *context)
{
    struct holder *holder = context;
    /* Without CAP_SYS_NICE this fails, and a busy machine makes more holds late. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    struct gct_notice request;
    bool asked = await_request(holder, &request), seized = asked && seize(&request);

    pthread_mutex_lock(&holder->lock);
    holder->listeners--;
    if (asked) {
        struct grip *grip = grip_for(holder, &request);
        grip->tried = true;
        grip->seized = seized;
        start_listeners(holder);
        pthread_cond_broadcast(&holder->changed);
        while (seized && !grip->released && !holder->closing)
            pthread_cond_wait(&holder->changed, &holder->lock);
        finish_with(holder, grip);
    }
    holder->threads--;
    pthread_cond_broadcast(&holder->changed);
    pthread_mutex_unlock(&holder->lock);
    return NULL;
}

/* Needs the lock. Returns an errno value if no thread listens and none can be started. */
static int start_listeners(struct holder *holder)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    int code = 0;
    while (!code && !holder->closing && holder->listeners < LISTENERS) {
        code = pthread_create(&thread, &attributes, hold_one, holder);
        holder->listeners += !code;
        holder->threads += !code;
    }
    pthread_attr_destroy(&attributes);
    return holder->listeners ? 0 : code;
}

struct holder *holder_open(struct engine *engine, struct error *error)
{
    struct holder *holder =
        arena_new_owner(struct holder, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER, .ring_lock = PTHREAD_MUTEX_INITIALIZER,
                        .ring = engine_holds_fd(engine), .closed = eventfd(0, EFD_CLOEXEC));
    if (holder->closed >= 0)
        holder->requests = ring_buffer__new(holder->ring, take_request, holder, NULL);
    int code = errno;
    pthread_mutex_lock(&holder->lock);
    code = holder->requests ? start_listeners(holder) : code;
    bool started = holder->listeners > 0;
    pthread_mutex_unlock(&holder->lock);
    if (started)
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
    pthread_cond_broadcast(&holder->changed);
    while (holder->threads)
        pthread_cond_wait(&holder->changed, &holder->lock);
    pthread_mutex_unlock(&holder->lock);
    ring_buffer__free(holder->requests);
    file_close(&holder->closed);
    arena_release(&holder->arena);
}

static bool was_seized(struct holder *holder, const struct gct_notice *notice)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_S;
    pthread_mutex_lock(&holder->lock);
    const struct grip *grip = grip_for(holder, notice);
    /* Earlier threads may have failed to start their successors. */
    while (!grip->tried && start_listeners(holder) == 0 &&
           pthread_cond_clockwait(&holder->changed, &holder->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    bool seized = grip->seized;
    pthread_mutex_unlock(&holder->lock);
    return seized;
}

bool holder_has(struct holder *holder, const struct gct_notice *notice)
{
    if (notice->hold != GCT_HELD_BY_PTRACE)
        return notice->hold == GCT_HELD_BY_SIGNAL;
    uint64_t stopped_at = was_seized(holder, notice) ? thread_stopped_at((int)notice->thread) : 0;
    return stopped_at + STACK_SLACK >= notice->stack_pointer &&
           stopped_at <= notice->stack_pointer + STACK_SLACK;
}

void holder_release(struct holder *holder, const struct gct_notice *notice)
{
    struct process stopped;
    struct error ignored;
    if (notice->hold == GCT_HELD_BY_SIGNAL &&
        process_open(&stopped, (int)notice->pid, &ignored) == 0) {
        process_resume(&stopped);
        process_close(&stopped);
    } else if (notice->hold == GCT_HELD_BY_PTRACE && holder) {
        pthread_mutex_lock(&holder->lock);
        struct grip *grip = grip_for(holder, notice);
        grip->released = true;
        finish_with(holder, grip);
        pthread_mutex_unlock(&holder->lock);
    }
}
