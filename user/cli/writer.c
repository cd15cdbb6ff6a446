#include "cli/writer.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/stop.h"
#include "base/thread.h"

/* A reader always gets this long, even if the report was ready only after STOP_DELIVERY_NS. */
#define LEAST_WAIT_NS (200 * NS_PER_MS)

struct queued {
    struct write_job job;
    STAILQ_ENTRY(queued) link;
};

struct writer {
    struct arena arena;
    struct stat file; /* where it writes; zeroed if the writer is never shared */
    unsigned users;
    LIST_ENTRY(writer) link;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* guards the members below, and the arena */
    pthread_cond_t changed;
    STAILQ_HEAD(, queued) queue; /* a job stays in it until it is done */
    size_t backlog;
    int failure;
    bool is_closing;
};

static LIST_HEAD(, writer) writers;

int write_all(int fd, const char *text, size_t size)
{
    while (size) {
        ssize_t written = write(fd, text, size);
        /* A launched command shares the descriptor, and may have made it non-blocking. */
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return -errno;
        text += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    return 0;
}

/* Call with the lock held. The lock is released during the write. */
static void write_first(struct writer *writer)
{
    struct queued *first = STAILQ_FIRST(&writer->queue);
    const struct write_job *job = &first->job;
    pthread_mutex_unlock(&writer->lock);
    int result = job->put ? job->put(job->context, job->text, job->size)
                          : write_all(job->fd, job->text, job->size);
    free(job->text);
    pthread_mutex_lock(&writer->lock);
    writer->failure = writer->failure ?: result;
    writer->backlog -= job->size;
    STAILQ_REMOVE_HEAD(&writer->queue, link);
    arena_drop(&writer->arena, first);
    pthread_cond_broadcast(&writer->changed);
}

static void *work(void *context)
{
    struct writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    while (!writer->is_closing) {
        if (STAILQ_EMPTY(&writer->queue))
            pthread_cond_wait(&writer->changed, &writer->lock);
        else
            write_first(writer);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

struct writer *writer_open(int fd)
{
    struct stat file = {0};
    fstat(fd, &file);
    for (struct writer *known = LIST_FIRST(&writers); known; known = LIST_NEXT(known, link)) {
        if (file.st_mode && known->users && known->file.st_dev == file.st_dev &&
            known->file.st_ino == file.st_ino) {
            known->users++;
            return known;
        }
    }
    struct writer *writer =
        arena_new_owner(struct writer, .file = file, .users = 1, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER);
    STAILQ_INIT(&writer->queue);
    LIST_INSERT_HEAD(&writers, writer, link);
    return writer;
}

void writer_close(struct writer *writer)
{
    if (!writer)
        return;
    writer_wait(writer, UINT64_MAX);
    if (--writer->users)
        return;
    pthread_mutex_lock(&writer->lock);
    bool is_stuck = !STAILQ_EMPTY(&writer->queue);
    writer->is_closing = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    if (is_stuck)
        return; /* its thread ends with the process */
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    LIST_REMOVE(writer, link);
    arena_release(&writer->arena);
}

void writer_add(struct writer *writer, struct write_job job)
{
    if (!writer->has_thread)
        writer->has_thread = thread_start(&writer->thread, work, writer) == 0;
    pthread_mutex_lock(&writer->lock);
    struct queued *queued = arena_new(&writer->arena, struct queued);
    queued->job = job;
    STAILQ_INSERT_TAIL(&writer->queue, queued, link);
    writer->backlog += job.size;
    pthread_cond_broadcast(&writer->changed);
    /* Without a thread, write at once: the text may be the error about starting threads. */
    if (!writer->has_thread)
        write_first(writer);
    pthread_mutex_unlock(&writer->lock);
}

size_t writer_backlog(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    size_t backlog = writer->backlog;
    pthread_mutex_unlock(&writer->lock);
    return backlog;
}

int writer_wait(struct writer *writer, uint64_t most_ns)
{
    /* Never give up on a regular file: it has no reader to stall, and the report would be lost. */
    bool has_reader = writer->file.st_mode && !S_ISREG(writer->file.st_mode);
    uint64_t began = monotonic_ns();
    pthread_mutex_lock(&writer->lock);
    for (uint64_t waited_ns = 0;
         !STAILQ_EMPTY(&writer->queue) && writer->failure != -ECANCELED && waited_ns < most_ns;
         waited_ns = monotonic_ns() - began) {
        struct timespec until =
            monotonic_deadline(began + MIN(most_ns, waited_ns + STOP_POLL_MS * NS_PER_MS));
        if (has_reader && waited_ns > LEAST_WAIT_NS && stop_is_overdue(STOP_DELIVERY_NS))
            writer->failure = -ECANCELED;
        else
            pthread_cond_clockwait(&writer->changed, &writer->lock, CLOCK_MONOTONIC, &until);
    }
    int failure = writer->failure;
    pthread_mutex_unlock(&writer->lock);
    return failure;
}
