#include "kernel/timers.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ATTEMPTS 4

static bool has_new_thread(struct arena *arena, const struct process *process, const u64_vec *known)
{
    u64_vec threads = process_threads(arena, process);
    vec_each(thread, &threads)
        if (!u64_vec_has(known, *thread))
            return true;
    return false;
}

/* Returns a descriptor or a negative errno value. */
static int open_timer(int thread, int program, uint64_t period_ns)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .disabled = 1,
        .inherit = 1,
        .inherit_thread = 1,
        .remove_on_exec = 1,
    };
    int timer =
        (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (timer < 0)
        return -errno;
    if (ioctl(timer, PERF_EVENT_IOC_SET_BPF, program) == 0 &&
        ioctl(timer, PERF_EVENT_IOC_ENABLE, 0) == 0)
        return timer;
    int code = errno;
    close(timer);
    return -code;
}

int timers_start(struct arena *arena, timer_vec *timers, const struct process *process, int program,
                 uint64_t period_ns, struct error *error)
{
    /*
     * A thread that starts during this loop may or may not inherit a timer. Giving it another could
     * count it twice, so all the timers are closed and opened again.
     */
    struct arena scratch = {0};
    int code = 0;
    for (int attempt = 0; !code && attempt < MAX_ATTEMPTS; attempt++) {
        timers_stop(timers);
        u64_vec threads = process_threads(&scratch, process);
        for (size_t i = 0; !code && i < threads.len; i++) {
            int timer = open_timer((int)threads.at[i], program, period_ns);
            if (timer >= 0)
                vec_push(arena, timers, timer);
            else if (timer != -ESRCH)
                code = -timer;
        }
        if (!has_new_thread(&scratch, process, &threads))
            break;
    }
    arena_release(&scratch);
    if (!code && timers->len)
        return 0;
    timers_stop(timers);
    error_set(error, code ?: ESRCH, "cannot start a CPU timer");
    if (code == EACCES || code == EPERM)
        error_advise(error, "run with sudo, or lower kernel.perf_event_paranoid to 2");
    return -1;
}

void timers_stop(timer_vec *timers)
{
    vec_each(timer, timers)
        close(*timer);
    timers->len = 0;
}
