/* Where an Erlang node counts its collections, as for erlang:statistics(garbage_collection). */
#include "runtimes/runtime.h"

#define COLLECTOR "erts_garbage_collect_nobump"
#define MAX_SCHEDULERS 1024
/* The count is among the last members of a scheduler's data. */
#define MOST_BYTES_AFTER_COUNT 512

static const struct variable_locator variables[] = {
    {.symbol = "erts_aligned_scheduler_data"},
    {.symbol = "erts_aligned_dirty_cpu_scheduler_data"},
    {.symbol = "erts_aligned_dirty_io_scheduler_data"},
    {.symbol = "erts_no_schedulers"},
    {.symbol = "erts_no_dirty_cpu_schedulers"},
    {.symbol = COLLECTOR, .way = VARIABLE_LAST_STORED_FIELD, .name = "garbage_cols"},
    {.symbol = COLLECTOR, .way = VARIABLE_LAST_STORED, .name = "dirty garbage_cols"},
};

/* The data of the two sorts of dirty schedulers form one array, which gives the size of each. */
static uint64_t scheduler_size(const struct runtime_process *process)
{
    uint64_t for_cpu, for_io, count;
    return runtime_read(process, "erts_aligned_dirty_cpu_scheduler_data", &for_cpu) &&
                   runtime_read(process, "erts_aligned_dirty_io_scheduler_data", &for_io) &&
                   runtime_read(process, "erts_no_dirty_cpu_schedulers", &count) && count
               ? (for_io - for_cpu) / count
               : 0;
}

/* Each ordinary scheduler has its own count, and the dirty ones share another. */
static bool find_counters(struct arena *arena, const struct runtime_process *process,
                          struct own_counters *counters)
{
    uint64_t first, count, size = scheduler_size(process),
                           offset = runtime_field(process, "garbage_cols"),
                           dirty = runtime_address(process, "dirty garbage_cols");
    if (!runtime_read(process, "erts_aligned_scheduler_data", &first) || !first ||
        !runtime_read(process, "erts_no_schedulers", &count) || count > MAX_SCHEDULERS || !dirty ||
        offset >= size || size - offset > MOST_BYTES_AFTER_COUNT)
        return false;
    for (uint64_t i = 0; i < count; i++)
        vec_push(arena, &counters->all, {NULL, first + i * size + offset, sizeof(uint64_t)});
    vec_push(arena, &counters->all, {NULL, dirty, sizeof(uint64_t)});
    counters->has_every_kind = true;
    return true;
}

const struct runtime erlang_runtime = {
    .name = "erlang", .variables = LIST_OF(variables), .find_counters = find_counters};
