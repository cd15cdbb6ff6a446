/* Writes on a thread of its own, so that a slow reader or disk never holds up the event loop. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct writer;

/* Something to write. It goes to the descriptor, or to `put` if that is set. */
struct write_job {
    char *text; /* from malloc(); the writer frees it */
    size_t size;
    int fd;
    int (*put)(void *context, const char *text, size_t size); /* 0, or a negative errno value */
    void *context;
};

/*
 * Descriptors that lead to the same file, as stdout and stderr often do, share one writer, so that
 * their texts stay whole and in order. -1 gives one that is shared with nothing.
 */
struct writer *writer_open(int fd);
/* Waits for the backlog as writer_wait() does, with no limit of its own. */
void writer_close(struct writer *writer);

/* Returns at once. */
void writer_add(struct writer *writer, struct write_job job);
/* The bytes that are not written yet. */
size_t writer_backlog(struct writer *writer);
/*
 * Waits up to this long for the backlog to be written. Returns 0, or the negative errno value of
 * the first job that failed. After an urgent signal it gives up on a slow reader, with -ECANCELED.
 */
int writer_wait(struct writer *writer, uint64_t most_ns);

/* Writes all of it on the calling thread. Returns 0 or a negative errno value. */
int write_all(int fd, const char *text, size_t size);
