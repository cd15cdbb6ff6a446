#include "kernel/closer.h"

#include <unistd.h>

#include "base/thread.h"

#define MAX_WORKERS 64

void closer_init(struct closer *closer)
{
    *closer = (struct closer){.lock = PTHREAD_MUTEX_INITIALIZER, .idle = PTHREAD_COND_INITIALIZER};
}

static void *work(void *context)
{
    struct closer *closer = context;
    pthread_mutex_lock(&closer->lock);
    while (closer->waiting.len) {
        int fd = closer->waiting.at[--closer->waiting.len];
        pthread_mutex_unlock(&closer->lock);
        close(fd);
        pthread_mutex_lock(&closer->lock);
    }
    closer->workers--;
    pthread_cond_broadcast(&closer->idle);
    pthread_mutex_unlock(&closer->lock);
    return NULL;
}

void closer_add(struct closer *closer, int fd)
{
    pthread_mutex_lock(&closer->lock);
    vec_push(&closer->arena, &closer->waiting, fd);
    bool needs_worker = closer->workers < MAX_WORKERS;
    closer->workers += needs_worker;
    pthread_mutex_unlock(&closer->lock);
    if (needs_worker && thread_start(NULL, work, closer) != 0)
        work(closer);
}

void closer_wait(struct closer *closer)
{
    pthread_mutex_lock(&closer->lock);
    while (closer->workers)
        pthread_cond_wait(&closer->idle, &closer->lock);
    pthread_mutex_unlock(&closer->lock);
}

void closer_release(struct closer *closer)
{
    closer_wait(closer);
    arena_release(&closer->arena);
}
