/* --stacks: unwinds the stack at the end of each pause, and adds up the pauses of equal stacks. */
#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "gctrace/modes/stacks.h"
#include "model/stacks.h"
#include "modes/mode.h"
#include "runtimes/script.h"
#include "stacks/table.h"

#include "base/skeleton.h"

#include <stacks.skel.h>

#define TICK_NS (20 * NS_PER_MS)

/* One target. */
struct stacks {
    struct arena arena;
    struct gct_target *shared;
    struct runtime_reader *reader;
    struct stack_table *table;
    struct script_reader script; /* its runtime is NULL unless the kernel has the recipe */
    const char *script_failure;
    int recipes; /* the map of all targets */
    uint32_t serial;
    /* The stack that asked for a collection. Pauses are added to it until that collection ends. */
    struct stack_total *origin;
    uint64_t collections_at_origin;
};

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "stack_events");
}

static struct stack_total *take(struct stacks *stacks, const struct gct_stack_event *event)
{
    struct captured thread = captured_from(&event->capture, event->pages);
    reader_refresh_for(stacks->reader, event->capture.time, stacks->shared);
    struct arena scratch = {0};
    const struct gct_script *script = &event->script;
    struct bytes copied = {script->bytes, MIN(script->size, sizeof(script->bytes))};
    frame_vec frames = {0};
    if (stacks->script.runtime)
        frames = script_read(&scratch, &stacks->script, copied, script->is_whole);
    const char *name = arena_strndup(&scratch, event->thread, sizeof(event->thread));
    struct stack_total *total =
        stack_table_take(stacks->table, &thread, frames, event->is_origin && *name ? name : NULL);
    arena_release(&scratch);
    return total;
}

static void on_event(void *state, const void *record, size_t size)
{
    (void)size;
    struct stacks *stacks = state;
    const struct gct_stack_event *event = record;
    if (event->is_origin) {
        stacks->origin = take(stacks, event);
        stacks->collections_at_origin = event->collections;
        return;
    }
    struct stack_total *total = stacks->origin ? stacks->origin : take(stacks, event);
    total->count++;
    total->weight += event->pause_ns;
    if (event->collections > stacks->collections_at_origin)
        stacks->origin = NULL;
}

static void send_recipe(struct stacks *stacks)
{
    struct script_reader *script = &stacks->script;
    const struct runtime_process *process = &stacks->reader->process;
    struct error error;
    script->layout =
        process->runtime->write_recipe(&stacks->arena, process, &script->recipe, &error);
    if (!script->layout)
        stacks->script_failure = error_text(&stacks->arena, &error);
    else if (bpf_map_update_elem(stacks->recipes, &stacks->serial, &script->recipe, BPF_ANY) < 0)
        stacks->script_failure = strerror(errno);
    else
        script->runtime = process->runtime;
}

/* A runtime that is still starting cannot be read yet. */
static void tick(void *state)
{
    struct stacks *stacks = state;
    if (!stacks->reader->layout)
        reader_refresh_for(stacks->reader, monotonic_ns(), stacks->shared);
}

static void *begin(const struct mode_start *start, struct error *error)
{
    struct runtime_reader *reader = reader_new(start->process, start->runtime);
    struct stack_table *table =
        stack_table_new(start->process, reader, STACKS_OF_PAUSES,
                        &start->run->host->planner->debug_directories, error);
    if (!table) {
        reader_free(reader);
        return NULL;
    }
    struct stacks *stacks = arena_new_owner(
        struct stacks, .shared = start->target->shared, .reader = reader, .table = table,
        .recipes = mode_map(start->run, "recipes"), .serial = start->target->serial);
    if (start->runtime.runtime->write_recipe)
        send_recipe(stacks);
    tick(stacks);
    return stacks;
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct stacks *stacks = state;
    const char *failure = stacks->script_failure;
    if (stacks->reader->process.runtime->read_jit_frames && !stacks->reader->layout)
        failure = stacks->reader->failure.what;
    if (stacks->script.invalid && !stacks->script.valid)
        failure = "this build's frames are not laid out as those of its release usually are";
    if (!stats->has_pauses)
        process_add_gap(arena, stats, "--stacks",
                        "stacks are taken when a pause ends, and no pause is probed here", 0);
    if (failure)
        process_add_gap(arena, stats, "--stacks",
                        arena_printf(arena, "only native frames are shown: %s", failure), 0);
    stats->modes.stacks = stack_table_rows(stacks->table, arena, !failure);
    /* Different addresses can have the same names and lines. */
    stacks_merge(&stats->modes.stacks);
    stack_table_report(stacks->table, "--stacks", arena, stats);
}

static void end(void *state)
{
    struct stacks *stacks = state;
    stack_table_free(stacks->table);
    reader_free(stacks->reader);
    if (stacks->script.runtime)
        bpf_map_delete_elem(stacks->recipes, &stacks->serial);
    arena_release(&stacks->arena);
}

const struct mode stacks_mode = {
    .needs_loops = true,
    .object = stacks_bpf__elf_bytes,
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_stack_event),
             .serial_offset = offsetof(struct gct_stack_event, serial),
             .period_ns = TICK_NS,
             .on_record = on_event,
             .on_period = tick},
    .begin = begin,
    .collect = collect,
    .end = end,
};
