#include "trace/open_pauses.h"

#include "base/units.h"
#include "trace/target_lookout.h"

/* The target runs on, so the copy counts only if the same pause is there before and after. */
static bool copy_pause(struct gct_open_pause *copy, const struct gct_open_pause *shared)
{
    uint64_t start = __atomic_load_n(&shared->start, __ATOMIC_ACQUIRE);
    *copy = *shared;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return start && copy->start == start &&
           __atomic_load_n(&shared->start, __ATOMIC_RELAXED) == start;
}

/* Once the budget has disarmed the inner phases, the last one that began may be over. */
static const char *current_phase(struct arena *arena, const struct target *target,
                                 const struct gct_open_pause *pause)
{
    bool is_timed = gct_is_armed_since(target->shared, gct_inner_gate(pause->gate), pause->epoch);
    uint32_t depth = is_timed ? pause->depth : pause->essential_depth;
    return depth ? target_path(arena, target, pause->path, depth) : NULL;
}

static int oldest_first(const void *a, const void *b)
{
    return ORDER(((const struct open_pause *)a)->start_ns,
                 ((const struct open_pause *)b)->start_ns);
}

open_pause_vec open_pauses_of(struct arena *arena, const struct target *target, uint64_t now)
{
    const struct gct_target *shared = target->shared;
    uint64_t end = shared->exited_at ?: target->ended ?: now;
    open_pause_vec pauses = {0};
    for (size_t i = 0; i < GCT_OPEN_PAUSES; i++) {
        struct gct_open_pause pause;
        if (copy_pause(&pause, &shared->open_pauses[i]) && pause.start < end &&
            gct_is_armed_since(shared, gct_outer_gate(pause.gate), pause.epoch))
            vec_push(arena, &pauses,
                     {.start_ns = gained(pause.start, target->began),
                      .elapsed_ns = end - pause.start,
                      .thread = (int)pause.thread,
                      .kind = pause.kind ? target_path(arena, target, &pause.kind, 1) : NULL,
                      .phase = current_phase(arena, target, &pause)});
    }
    if (earlier_pause_is_open(target) && end > target->began)
        vec_push(arena, &pauses,
                 {.elapsed_ns = end - target->began,
                  .thread = target->earlier_pause.thread,
                  .began_earlier = true});
    lookout_add_open_pauses(arena, target, end, &pauses);
    vec_sort(&pauses, oldest_first);
    return pauses;
}
