#include "base/thread.h"

#include <signal.h>

#include "base/units.h"

/* The default of 8 MiB counts against a limit on address space. libcurl needs the most. */
#define STACK_BYTES ((size_t)512 << 10)

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!thread)
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t detached;
    /* The mask is inherited, because newer sanitizers ignore one in the attributes. */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread ?: &detached, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return code;
}

bool thread_join_by(pthread_t thread, uint64_t until)
{
    struct timespec deadline = monotonic_deadline(until);
    return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0;
}
