#include "trace/startup.h"

#include <errno.h>

#include "base/units.h"
#include "trace/live_code.h"

/* Waiting for the notice slows every system call on the machine a little. */
#define MAX_ANNOUNCED_NS (10 * NS_PER_S)

static bool stop_listening(struct startup *startup, struct engine *engine, int pid)
{
    bool never_set = startup->announced && engine_forget_flag(engine, pid);
    startup->announced = false;
    return never_set;
}

bool startup_end(struct startup *startup, struct engine *engine, int pid)
{
    startup->pending = false;
    return stop_listening(startup, engine, pid);
}

bool startup_needs_polling(struct startup *startup, struct engine *engine, int pid, uint64_t now)
{
    if (startup->announced && now - startup->awaited_since > MAX_ANNOUNCED_NS)
        stop_listening(startup, engine, pid);
    return startup->pending && !startup->announced;
}

static bool is_set(const struct process *process, uint64_t address)
{
    uint8_t flag = 0;
    struct memory memory = memory_open(process, false);
    if (process_is_loaded(process))
        memory_read(memory, address, &flag, sizeof(flag));
    memory_close(&memory);
    return flag;
}

int startup_check(struct startup *startup, struct engine *engine,
                  const struct mapped_module *mapped, const struct process *process,
                  bool assume_started, struct error *error)
{
    const struct plan *plan = mapped->plan;
    struct runtime_process runtime = live_code_runtime(mapped);
    uint64_t flag = runtime_address(&runtime, PLAN_STARTED_FLAG), bias, now = monotonic_ns();
    if (!plan->moving_setting || !plan->sites.len || !live_code_bias(mapped, &bias) ||
        (!flag && assume_started))
        return 0;
    if (!flag) {
        error_set(error, 0, "cannot tell when %s is past copying its code for %s", plan->file,
                  plan->moving_setting);
        error->code = ENODATA;
        return advise(error, "attach with -p PID once it has started");
    }
    if (is_set(process, flag)) {
        startup_end(startup, engine, process->pid);
        startup->pending = now < startup->not_before;
        return 0;
    }
    startup->pending = true;
    if (!startup->awaited_since) {
        startup->awaited_since = now;
        startup->announced = engine_await_flag(engine, process->pid, flag) == 0;
        /* Check again: if the flag was set just now, the next system call may be far off. */
        return startup_check(startup, engine, mapped, process, assume_started, error);
    }
    return 0;
}
