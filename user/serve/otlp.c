/*
 * The loop encodes a payload in every interval and leaves it for the sender's thread. At most one
 * waits: the numbers are cumulative, so a newer one holds all that an older one does.
 */
#include "serve/otlp.h"

#include <sys/eventfd.h>
#include <sys/param.h>

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/stop.h"
#include "base/thread.h"
#include "base/units.h"
#include "serve/otlp_client.h"

#define FIRST_EXPORT_NS NS_PER_S
#define FIRST_BACKOFF_NS NS_PER_S
#define MAX_BACKOFF_NS (30 * NS_PER_S)
#define SHUTDOWN_WAIT_NS (3 * NS_PER_S)
/* Added to SHUTDOWN_WAIT_NS, so that libcurl has time to call should_give_up(). */
#define JOIN_GRACE_NS (1500 * NS_PER_MS)

struct payload {
    char *bytes; /* from malloc(); NULL if there is none */
    size_t size;
};

struct otlp {
    struct loop *loop;
    struct supplier supplier;
    void (*on_failure)(const struct error *error);
    struct otlp_config config;
    struct otlp_client *client;
    struct watch first, periodic, failures;
    int failure_fd;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock; /* guards the members below */
    pthread_cond_t changed;
    struct payload waiting;
    uint64_t backoff_ns;
    uint64_t backoff_end_ns, retry_after_end_ns;
    uint64_t stop_ns; /* 0 until otlp_free() */
    uint64_t results[EXPORT_RESULTS];
    bool failing, unreported;
    struct error failure;
};

/* At shutdown, a request under way is cut short if the final payload is waiting behind it. */
static bool should_give_up(void *context)
{
    struct otlp *otlp = context;
    pthread_mutex_lock(&otlp->lock);
    uint64_t allowed_ns = otlp->waiting.bytes ? SHUTDOWN_WAIT_NS / 3 : SHUTDOWN_WAIT_NS;
    bool late = otlp->stop_ns && (monotonic_ns() > otlp->stop_ns + allowed_ns ||
                                  (otlp->waiting.bytes && stop_is_overdue(0)));
    pthread_mutex_unlock(&otlp->lock);
    return late;
}

/* With the lock held. */
static void note_failure(struct otlp *otlp, const struct error *error)
{
    if (otlp->failing)
        return;
    otlp->failing = otlp->unreported = true;
    otlp->failure = *error;
    eventfd_write(otlp->failure_fd, 1);
}

/* With the lock held. */
static void back_off(struct otlp *otlp, uint64_t retry_after_ns)
{
    otlp->backoff_ns = MIN(MAX(2 * otlp->backoff_ns, FIRST_BACKOFF_NS), MAX_BACKOFF_NS);
    uint64_t half_ms = otlp->backoff_ns / 2 / NS_PER_MS;
    uint64_t jitter_ms = arc4random_uniform((uint32_t)half_ms);
    otlp->retry_after_end_ns = monotonic_ns() + retry_after_ns;
    otlp->backoff_end_ns = otlp->retry_after_end_ns + (half_ms + jitter_ms) * NS_PER_MS;
}

/* With the lock held. Takes the payload. */
static void settle(struct otlp *otlp, struct payload payload, const struct otlp_answer *answer)
{
    otlp->results[answer->result]++;
    if (answer->result == EXPORT_ACCEPTED)
        otlp->failing = false;
    else
        note_failure(otlp, &answer->error);

    bool retry = answer->result == EXPORT_RETRIED;
    if (retry)
        back_off(otlp, answer->retry_after_ns);
    else
        otlp->backoff_ns = 0;
    if (retry && !otlp->waiting.bytes && !otlp->stop_ns)
        otlp->waiting = payload;
    else
        free(payload.bytes);
}

/* With the lock held. False once nothing more is to be sent. */
static bool await_turn(struct otlp *otlp)
{
    for (;;) {
        /* The last export skips our own backoff, but not the pause that the receiver asked for. */
        uint64_t due_ns = otlp->stop_ns ? otlp->retry_after_end_ns : otlp->backoff_end_ns;
        if (otlp->stop_ns && (!otlp->waiting.bytes || due_ns > otlp->stop_ns + SHUTDOWN_WAIT_NS))
            return false;
        struct timespec due = monotonic_deadline(due_ns);
        if (!otlp->waiting.bytes)
            pthread_cond_wait(&otlp->changed, &otlp->lock);
        else if (monotonic_ns() < due_ns)
            pthread_cond_clockwait(&otlp->changed, &otlp->lock, CLOCK_MONOTONIC, &due);
        else
            return true;
    }
}

static void *send_payloads(void *context)
{
    struct otlp *otlp = context;
    pthread_mutex_lock(&otlp->lock);
    while (await_turn(otlp)) {
        struct payload payload = otlp->waiting;
        otlp->waiting = (struct payload){0};
        pthread_mutex_unlock(&otlp->lock);
        struct otlp_answer answer = otlp_client_send(otlp->client, payload.bytes, payload.size);
        pthread_mutex_lock(&otlp->lock);
        settle(otlp, payload, &answer);
    }
    pthread_mutex_unlock(&otlp->lock);
    return NULL;
}

static struct payload encode(struct otlp *otlp)
{
    struct payload payload = {0};
    struct snapshot snapshot = {0};
    otlp->supplier.take(otlp->supplier.context, &snapshot);
    FILE *out = open_memstream(&payload.bytes, &payload.size);
    if (!out)
        abort();
    otlp_write(out, &snapshot, &otlp->config.resource, unix_ns());
    if (fclose(out) != 0)
        abort();
    snapshot_release(&snapshot);
    return payload;
}

static void submit(struct otlp *otlp, bool last)
{
    struct payload payload = encode(otlp);
    pthread_mutex_lock(&otlp->lock);
    otlp->results[EXPORT_DROPPED] += otlp->waiting.bytes != NULL;
    free(otlp->waiting.bytes);
    otlp->waiting = payload;
    if (last)
        otlp->stop_ns = monotonic_ns();
    pthread_cond_signal(&otlp->changed);
    pthread_mutex_unlock(&otlp->lock);
}

static void on_interval(void *context)
{
    struct otlp *otlp = context;
    loop_remove(otlp->loop, &otlp->first);
    submit(otlp, false);
}

static void report_failure(void *context)
{
    struct otlp *otlp = context;
    eventfd_t ignored;
    eventfd_read(otlp->failure_fd, &ignored);
    pthread_mutex_lock(&otlp->lock);
    struct error failure = otlp->failure;
    bool unreported = otlp->unreported;
    otlp->unreported = false;
    pthread_mutex_unlock(&otlp->lock);
    if (unreported)
        otlp->on_failure(&failure);
}

static int start(struct otlp *otlp, const struct otlp_options *options, struct error *error)
{
    if (otlp_config_read(&otlp->config, options, error) < 0)
        return -1;
    otlp->client = otlp_client_open(&otlp->config, should_give_up, otlp, error);
    if (!otlp->client)
        return -1;
    otlp->failure_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (otlp->failure_fd < 0)
        return fail_errno(error, errno, "cannot create an eventfd");
    uint64_t interval_ns = otlp->config.interval_ns;
    if (loop_add(otlp->loop, &otlp->failures, otlp->failure_fd, report_failure, otlp, error) < 0 ||
        loop_every(otlp->loop, &otlp->periodic, interval_ns, on_interval, otlp, error) < 0 ||
        (interval_ns > FIRST_EXPORT_NS &&
         loop_every(otlp->loop, &otlp->first, FIRST_EXPORT_NS, on_interval, otlp, error) < 0))
        return -1;
    int code = thread_start(&otlp->thread, send_payloads, otlp);
    otlp->started = code == 0;
    return code ? fail_errno(error, code, "cannot start the thread that sends OTLP") : 0;
}

struct otlp *otlp_open(struct loop *loop, const struct otlp_options *options,
                       struct supplier supplier, struct error *error)
{
    struct otlp *otlp = malloc(sizeof(*otlp));
    if (!otlp)
        abort();
    *otlp = (struct otlp){.loop = loop,
                          .supplier = supplier,
                          .on_failure = options->on_failure,
                          .failure_fd = -1,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    if (start(otlp, options, error) == 0)
        return otlp;
    otlp_free(otlp);
    return NULL;
}

/* False if the thread is stuck, which a name lookup can cause, or if gctrace cannot wait for it. */
static bool finish(struct otlp *otlp)
{
    submit(otlp, true);
    uint64_t end = monotonic_ns() + SHUTDOWN_WAIT_NS + JOIN_GRACE_NS;
    bool joined;
    do
        joined = thread_join_by(otlp->thread, monotonic_ns() + STOP_POLL_MS * NS_PER_MS);
    while (!joined && monotonic_ns() < end && !stop_is_overdue(STOP_DELIVERY_NS));
    report_failure(otlp);
    return joined;
}

void otlp_free(struct otlp *otlp)
{
    if (!otlp)
        return;
    loop_remove(otlp->loop, &otlp->first);
    loop_remove(otlp->loop, &otlp->periodic);
    loop_remove(otlp->loop, &otlp->failures);
    if (otlp->started && !finish(otlp)) {
        pthread_detach(otlp->thread);
        return;
    }
    otlp_client_free(otlp->client);
    file_close(&otlp->failure_fd);
    arena_release(&otlp->config.arena);
    free(otlp->waiting.bytes);
    free(otlp);
}

void otlp_count(struct otlp *otlp, struct agent_stats *agent)
{
    agent->exports = true;
    pthread_mutex_lock(&otlp->lock);
    for (size_t result = 0; result < EXPORT_RESULTS; result++)
        agent->export_results[result] = otlp->results[result];
    pthread_mutex_unlock(&otlp->lock);
}
