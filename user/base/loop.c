#include "base/loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

int loop_init(struct loop *loop, struct error *error)
{
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    return loop->epoll < 0 ? fail_errno(error, errno, "cannot create an event loop") : 0;
}

void loop_release(struct loop *loop)
{
    file_close(&loop->epoll);
}

int loop_add(struct loop *loop, struct watch *watch, int fd, void (*ready)(void *), void *context,
             struct error *error)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = watch};
    if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, fd, &event) < 0)
        return fail_errno(error, errno, "cannot watch a descriptor");
    *watch = (struct watch){.ready = ready, .context = context, .fd = fd, .active = true};
    return 0;
}

int loop_every(struct loop *loop, struct watch *watch, uint64_t period_ns, void (*ready)(void *),
               void *context, struct error *error)
{
    struct timespec period = {(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)};
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    int status = fd < 0 || timerfd_settime(fd, 0, &(struct itimerspec){period, period}, NULL) < 0
                     ? fail_errno(error, errno, "cannot start a timer")
                     : loop_add(loop, watch, fd, ready, context, error);
    if (status < 0)
        file_close(&fd);
    watch->timer = status == 0;
    return status;
}

void loop_fire_at(struct watch *timer, uint64_t ns)
{
    struct itimerspec once = {.it_value = monotonic_deadline(ns)};
    timerfd_settime(timer->fd, TFD_TIMER_ABSTIME, &once, NULL);
}

void loop_remove(struct loop *loop, struct watch *watch)
{
    if (!watch->active)
        return;
    epoll_ctl(loop->epoll, EPOLL_CTL_DEL, watch->fd, NULL);
    if (watch->timer)
        close(watch->fd);
    *watch = (struct watch){0};
}

void loop_run_once(struct loop *loop, int timeout_ms)
{
    /* One event at a time, because its callback may free the watch of the next. */
    struct epoll_event event;
    if (epoll_wait(loop->epoll, &event, 1, timeout_ms) != 1)
        return;
    struct watch *watch = event.data.ptr;
    uint64_t expirations;
    if (!watch->timer || read(watch->fd, &expirations, sizeof(expirations)) > 0)
        watch->ready(watch->context);
}
