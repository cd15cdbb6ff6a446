/* Threads that work beside the event loop. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Starts a thread with every signal blocked, so that signals reach the thread that waits for them,
 * and a write to a closed pipe is only an error. If `thread` is NULL, the new thread is detached.
 * Returns 0 or an errno value.
 */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
/* Joins the thread and returns true, unless it is still running at `until`, a monotonic_ns(). */
bool thread_join_by(pthread_t thread, uint64_t until);
