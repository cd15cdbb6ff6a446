#include "trace/earlier_pause.h"

#include <string.h>

#include "base/units.h"
#include "trace/live_code.h"
#include "trace/target.h"
#include "unwind/unwinder.h"

/* A running thread changes its stack while that is read, so a walk can go astray. */
#define LOOKS 8
#define CONFIRM_EVERY_NS (500 * NS_PER_MS)
#define STACK_WORDS 8192
#define FEWEST_FRAMES 4
#define MAX_FRAMES 512
#define MAX_THREADS 512

enum sighting {
    NOT_IN_PAUSE,
    UNDECIDED,
    IN_PAUSE,
};

struct looking {
    struct arena arena;
    const struct target *target;
    const struct process *process;
    region_map regions;
    struct memory memory;
    struct unwinder *unwinder; /* once it is needed */
};

struct earlier_pause earlier_pause_possible(void)
{
    return (struct earlier_pause){.is_possible = true, .looks_left = LOOKS};
}

/* Finished pauses leave return addresses on the stack, so a match is confirmed by unwinding. */
static enum sighting look_at(struct looking *looking, const struct gct_thread_registers *thread)
{
    uint64_t stack[STACK_WORDS], frames[MAX_FRAMES];
    size_t size = memory_read_some(looking->memory, thread->stack_pointer, stack, sizeof(stack));
    struct captured captured = {
        .pc = thread->pc, .stack = (const uint8_t *)stack, .stack_size = size};
    memcpy(captured.regs, thread->regs, sizeof(captured.regs));
    if (regions_have_pause_at(&looking->regions, captured.pc))
        return IN_PAUSE;
    if (!regions_may_have_pause(&looking->regions, &captured))
        return NOT_IN_PAUSE;
    struct error ignored;
    if (!looking->unwinder)
        looking->unwinder =
            unwinder_new(looking->process,
                         &looking->target->program.modules->planner->debug_directories, &ignored);
    if (!looking->unwinder)
        return UNDECIDED;
    struct walk walk = unwinder_walk(looking->unwinder, &captured, frames, MAX_FRAMES);
    for (size_t i = 0; i < walk.depth; i++)
        if (regions_have_pause_at(&looking->regions, frames[i]))
            return IN_PAUSE;
    /* A walk that has gone astray can seem to end at once. */
    return walk.is_complete && walk.depth > FEWEST_FRAMES ? NOT_IN_PAUSE : UNDECIDED;
}

/* If *found is 0, looks at all threads and sets it to the one that is in a pause. */
static enum sighting look_at_threads(struct looking *looking, int *found)
{
    thread_registers_vec threads =
        engine_read_registers(looking->target->engine, &looking->arena, looking->process->pid);
    enum sighting best = NOT_IN_PAUSE;
    for (size_t i = 0; i < threads.len && i < MAX_THREADS; i++) {
        if (*found && *found != (int)threads.at[i].thread)
            continue;
        enum sighting sighting = look_at(looking, &threads.at[i]);
        best = sighting > best ? sighting : best;
        if (sighting == IN_PAUSE)
            *found = (int)threads.at[i].thread;
    }
    return best;
}

static bool has_seen_a_pause(const struct gct_target *shared)
{
    for (size_t i = 0; i < GCT_OPEN_PAUSES; i++)
        if (shared->pause_owners[i])
            return true;
    return __atomic_load_n(&shared->first_pause_at, __ATOMIC_ACQUIRE);
}

void earlier_pause_look(struct target *target, const struct process *process, uint64_t now,
                        bool *may_unwind)
{
    struct earlier_pause *pause = &target->earlier_pause;
    if (!pause->looks_left || now < pause->look_at || !*may_unwind || target->is_dormant)
        return;
    if (has_seen_a_pause(target->shared) || target->is_suspended ||
        (target->shared->arming.broken & GCT_ESSENTIAL_GATES)) {
        pause->looks_left = 0;
        return;
    }
    struct looking looking = {.target = target, .process = process};
    looking.regions = live_code_regions(&looking.arena, &target->program, &target->engine->labels);
    looking.memory = memory_open(process, false);
    int thread = pause->thread;
    bool can_look = looking.regions.len && looking.memory.fd >= 0;
    enum sighting sighting = can_look ? look_at_threads(&looking, &thread) : NOT_IN_PAUSE;
    /* If a probe has seen a pause begin or end meanwhile, the stack says nothing new. */
    if (can_look && sighting != UNDECIDED && !has_seen_a_pause(target->shared))
        pause->thread = sighting == IN_PAUSE ? thread : 0;
    /* A pause can end without meeting a probe, so only the stack can show that it still lasts. */
    if (pause->thread)
        pause->look_at = now + CONFIRM_EVERY_NS;
    else
        pause->looks_left = sighting == UNDECIDED ? pause->looks_left - 1 : 0;
    *may_unwind = !looking.unwinder;
    unwinder_free(looking.unwinder);
    memory_close(&looking.memory);
    arena_release(&looking.arena);
}

bool earlier_pause_is_open(const struct target *target)
{
    return target->earlier_pause.thread && !target->shared->first_pause_at &&
           !target->is_suspended && !target->suspended_ns;
}

struct histogram earlier_pause_ended(struct arena *arena, const struct target *target)
{
    const struct gct_target *shared = target->shared;
    bool was_seen = target->earlier_pause.thread || shared->began_in_pause;
    uint64_t ns = gained(shared->first_pause_at, target->began);
    if (!target->earlier_pause.is_possible || !was_seen || target->suspended_ns || !ns)
        return (struct histogram){0};
    struct histogram part = {.total_ns = ns, .max_ns = ns};
    histogram_add_slot(arena, &part, gct_slot_of(ns), 1);
    return part;
}
