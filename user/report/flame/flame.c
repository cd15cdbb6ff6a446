#include "report/flame/flame.h"

#include <string.h>

#include "base/text.h"
#include "model/allocations.h"
#include "model/stacks.h"
#include "report/common/tree.h"
#include "report/common/words.h"

struct flame {
    struct arena *arena;
    flame_vec stacks;
    const char *root; /* NULL if there is only one process */
    bool verbose;
};

static void push_frame(struct flame *flame, frame_vec *frames, struct source_frame frame)
{
    vec_push(flame->arena, frames,
             {words_name(flame->arena, frame.function),
              frame.file ? text_printable(flame->arena, frame.file) : NULL, frame.line,
              frame.language});
}

static void push_name(struct flame *flame, frame_vec *frames, const char *name)
{
    push_frame(flame, frames, (struct source_frame){.function = name});
}

static void add_stack(struct flame *flame, frame_vec frames, uint64_t weight)
{
    if (!frames.len)
        push_name(flame, &frames, NULL);
    if (flame->root)
        push_name(flame, &frames, flame->root);
    if (weight)
        vec_push(flame->arena, &flame->stacks, {frames, weight, NULL});
}

static void add_pauses(struct flame *flame, const struct process_stats *process)
{
    stack_vec stacks = flame->verbose ? process->modes.stacks
                                      : stacks_by_script(flame->arena, &process->modes.stacks);
    vec_each(stack, &stacks) {
        frame_vec frames = {0};
        vec_each(frame, &stack->frames)
            push_frame(flame, &frames, *frame);
        if (stack->reason)
            push_name(flame, &frames, arena_printf(flame->arena, "thread %s", stack->reason));
        add_stack(flame, frames, stack->weight);
    }
}

static void add_samples(struct flame *flame, const struct process_stats *process)
{
    vec_each(sample, &process->modes.samples) {
        frame_vec frames = {0};
        push_name(flame, &frames, sample->function);
        char *path = arena_strdup(flame->arena, sample->path ? sample->path : "");
        for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
            push_name(flame, &frames, slash + 1);
        if (*path)
            push_name(flame, &frames, path);
        add_stack(flame, frames, sample->estimated_ns);
    }
}

static void add_allocations(struct flame *flame, const struct process_stats *process)
{
    vec_each(site, &process->modes.allocations) {
        frame_vec frames = {0};
        vec_each(frame, &site->frames)
            push_frame(flame, &frames, *frame);
        if (!frames.len)
            push_frame(flame, &frames,
                       (struct source_frame){
                           .function = site->function, .file = site->file, .line = site->line});
        add_stack(flame, frames, allocation_bytes(site));
        if (allocation_bytes(site) && site->type)
            flame->stacks.at[flame->stacks.len - 1].type = text_printable(flame->arena, site->type);
    }
}

/* `leaf` may be NULL. */
static void add_phase_time(struct flame *flame, const struct phase_node *node, const char *leaf,
                           uint64_t ns)
{
    frame_vec frames = {0};
    if (leaf)
        push_name(flame, &frames, leaf);
    for (; node; node = node->parent)
        push_name(flame, &frames, phase_label(flame->arena, node));
    add_stack(flame, frames, ns);
}

static void add_subtree(struct flame *flame, const struct phase_node *node)
{
    if (node->stats) {
        add_phase_time(flame, node, NULL, figure_number(node->figures.self.own_ns));
        add_phase_time(flame, node, NOT_ARMED, figure_number(node->figures.self.unarmed_ns));
    }
    vec_each(child, &node->children)
        add_subtree(flame, *child);
}

static void add_phases(struct flame *flame, const struct process_stats *process)
{
    phase_node_vec roots = phase_trees(flame->arena, process);
    vec_each(root, &roots)
        add_subtree(flame, *root);
}

flame_vec flame_stacks(struct arena *arena, const struct snapshot *snapshot,
                       enum flame_measure measure, bool verbose)
{
    static void (*const adders[FLAME_MEASURES])(struct flame *, const struct process_stats *) = {
        [FLAME_PAUSES] = add_pauses,
        [FLAME_SAMPLES] = add_samples,
        [FLAME_ALLOCATIONS] = add_allocations,
        [FLAME_PHASES] = add_phases,
    };
    struct flame flame = {.arena = arena, .verbose = verbose};
    vec_each(process, &snapshot->processes) {
        if (snapshot->processes.len > 1)
            flame.root = arena_printf(arena, "%s (%d)",
                                      process->labels.name ? process->labels.name : "process",
                                      process->labels.pid);
        adders[measure](&flame, process);
    }
    return flame.stacks;
}
