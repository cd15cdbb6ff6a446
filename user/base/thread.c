#include "base/thread.h"

#include <signal.h>

/* The default of 8 MiB counts against a limit on address space. libcurl needs the most. */
#define STACK_BYTES ((size_t)512 << 10)

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!thread)
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t detached;
    int code = pthread_create(thread ?: &detached, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return code;
}
