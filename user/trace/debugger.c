#include "trace/debugger.h"

#include "base/text.h"
#include "base/units.h"
#include "kernel/holder.h"

/*
 * Probes are put back only after this long without ptrace. A sampling profiler attaches many times
 * a second, and each arming holds up every fork().
 */
#define QUIET_NS (500 * NS_PER_MS)

static bool is_traced_by(int thread, const char *prefix)
{
    struct arena scratch = {0};
    const char *name = process_name(&scratch, &(struct process){.pid = thread_tracer(thread)});
    bool matches = text_starts(name, prefix);
    arena_release(&scratch);
    return matches;
}

/*
 * A hold by another gctrace does not count, because that saves no code. Such a hold can end between
 * two reads of /proc, so the tracer is read again last.
 */
static bool is_debugged(int thread)
{
    if (!thread_tracer(thread))
        return thread_is_in_ptrace_stop(thread) && !thread_tracer(thread);
    return !is_traced_by(thread, HOLDER_THREAD_NAME) && thread_tracer(thread);
}

static int debugged_thread(const struct process *process)
{
    struct arena scratch = {0};
    u64_vec threads = process_threads(&scratch, process);
    int found = 0;
    for (size_t i = 0; !found && i < threads.len; i++)
        found = is_debugged((int)threads.at[i]) ? (int)threads.at[i] : 0;
    arena_release(&scratch);
    return found;
}

bool debugger_look(struct debugger_watch *watch, struct engine *engine,
                   const struct process *process)
{
    watch->is_on = true;
    int thread = watch->thread;
    if (!thread || !is_debugged(thread)) {
        /* First, so that a debugger which comes during the search is announced. */
        engine_await_debugger(engine, process->pid);
        thread = debugged_thread(process);
        watch->is_checkpoint = thread && (is_traced_by(thread, "criu") || !thread_tracer(thread));
    }
    uint64_t now = monotonic_ns();
    if (thread)
        watch->seen_at = now;
    if (thread || now - watch->seen_at > QUIET_NS)
        watch->thread = thread;
    return watch->thread;
}
