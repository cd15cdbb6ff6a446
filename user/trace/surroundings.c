#include "trace/surroundings.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "proc/settings.h"

/* The most memory that the process could have. Only its limits and its neighbours change that. */
static uint64_t ceiling(const struct process_limits *limits)
{
    return limits->free_bytes + limits->resident_bytes;
}

static uint64_t count_threads(const struct process *process, const char *name)
{
    struct arena scratch = {0};
    string_vec names = process_thread_names(&scratch, process);
    uint64_t count = 0;
    vec_each(other, &names)
        count += text_equal(*other, name);
    arena_release(&scratch);
    return count;
}

void surroundings_read(struct surroundings *known, struct arena *arena,
                       const struct process *process, const struct hints *hints)
{
    vec_each(name, &hints->settings) {
        const char *value = known->has_settings ? NULL : setting_of(arena, process, *name);
        if (value)
            vec_push(arena, &known->settings, {*name, value});
    }
    known->has_settings = true;
    uint64_t heap_threads =
        hints->size.heap_thread ? count_threads(process, hints->size.heap_thread) : 0;
    known->heap_threads = MAX(known->heap_threads, heap_threads);
    struct process_limits now;
    if (!limits_read(process, &now))
        return;
    if (!known->has_limits || ceiling(&now) < ceiling(&known->tightest))
        known->tightest = now;
    known->tightest.cpus = now.cpus;
    known->tightest.memory_bytes = now.memory_bytes;
    known->most_resident_bytes = MAX(known->most_resident_bytes, now.resident_bytes);
    known->has_limits = true;
}

void surroundings_describe(const struct surroundings *known, struct arena *arena,
                           struct process_stats *process)
{
    static const char *const bounds[] = {
        [BOUND_BY_MACHINE] = "machine", [BOUND_BY_CGROUP] = "cgroup", [BOUND_BY_ULIMIT] = "ulimit"};
    const struct process_limits *tightest = &known->tightest;
    process->has_limits = known->has_limits;
    process->limits =
        (struct limits){.memory_bytes = tightest->memory_bytes,
                        .cpus = tightest->cpus,
                        .has_free = true,
                        .free_bytes = gained(ceiling(tightest), known->most_resident_bytes),
                        .free_in = bounds[tightest->bound],
                        .resident_bytes = known->most_resident_bytes};
    process->heaps = MAX(process->heaps, known->heap_threads);
    vec_each(setting, &known->settings)
        vec_push(arena, &process->settings,
                 {arena_strdup(arena, setting->name), arena_strdup(arena, setting->value)});
}
