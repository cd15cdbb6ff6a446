#include "trace/modes.h"

static const struct mode *const known[] = {&allocations_mode, &types_mode, &stacks_mode,
                                           &samples_mode, &events_mode};

int modes_open(struct modes *modes, const struct mode_host *host, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const struct mode *mode = known[i];
        if (!(host->planner->modes >> mode->id & 1))
            continue;
        modes->states[mode->id] = mode->open(host, error);
        if (!modes->states[mode->id])
            return -1;
        modes->modes[mode->id] = mode;
    }
    return 0;
}

void modes_close(struct modes *modes)
{
    for (size_t id = 0; id < TRACE_MODES; id++)
        if (modes->modes[id])
            modes->modes[id]->close(modes->states[id]);
}

void modes_begin(const struct modes *modes, struct target *target, const struct process *process)
{
    for (size_t id = 0; id < TRACE_MODES; id++) {
        const struct mode *mode = modes->modes[id];
        struct error error;
        if (mode && mode->begin && mode->begin(modes->states[id], target, process, &error) < 0)
            target->mode_failures[id] = arena_printf(&target->arena, "%s%s%s", error.what,
                                                     *error.remedy ? ": " : "", error.remedy);
    }
}

void modes_collect(const struct modes *modes, const struct target *target, struct arena *arena,
                   struct process_stats *stats)
{
    for (size_t id = 0; id < TRACE_MODES; id++) {
        if (target->mode_failures[id])
            vec_push(arena, &stats->missing,
                     {arena_printf(arena, "--%s", mode_names[id]),
                      arena_strdup(arena, target->mode_failures[id])});
        else if (modes->modes[id] && modes->modes[id]->collect)
            modes->modes[id]->collect(modes->states[id], target, arena, stats);
    }
}

void modes_forget(const struct modes *modes, const struct target *target)
{
    for (size_t id = 0; id < TRACE_MODES; id++)
        if (modes->modes[id] && modes->modes[id]->forget && !target->mode_failures[id])
            modes->modes[id]->forget(modes->states[id], target);
}
