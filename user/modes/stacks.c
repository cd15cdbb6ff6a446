/* --stacks: unwinds the stack at the end of each pause, and adds up the pauses of equal stacks. */
#include <string.h>

#include "model/triggers.h"
#include "modes/stacks_script.h"
#include "unwind/memo.h"
#include "unwind/unwinder.h"

#include "base/skeleton.h"

#include <stacks.skel.h>

#define MAX_STACKS 8192 /* for each target */
#define MAX_FRAMES 256

struct stack {
    uint64_t count, pause_ns;
    const uint64_t *addresses;
    size_t depth;
    bool complete;
    frame_vec script;
    char thread[sizeof(((struct gct_stack_event *)0)->thread) + 1]; /* of an origin */
};

/* The stacks of one target. */
struct stacks {
    struct arena arena;
    struct unwinder *unwinder;
    struct scripts scripts;
    VEC(struct stack *) all;
    struct memo by_hash;
    struct stack others; /* those beyond MAX_STACKS */
    /* It stands for each pause up to the one that completes a collection. */
    struct stack *origin;
    uint64_t collections_at_origin;
};

static uint64_t mixed(uint64_t hash, uint64_t word)
{
    return (hash ^ word) * 0x100000001b3ULL;
}

static bool is_same(const struct stack *a, const struct stack *b)
{
    bool same = a->depth == b->depth && a->script.len == b->script.len &&
                strcmp(a->thread, b->thread) == 0 &&
                memcmp(a->addresses, b->addresses, a->depth * sizeof(*a->addresses)) == 0;
    for (size_t i = 0; same && i < a->script.len; i++) {
        const struct source_frame *x = &a->script.at[i], *y = &b->script.at[i];
        same = x->function == y->function && x->file == y->file && x->line == y->line;
    }
    return same;
}

static struct stack *find_or_add(struct stacks *stacks, const struct stack *wanted)
{
    size_t size = wanted->depth * sizeof(*wanted->addresses);
    uint64_t hash = 0;
    for (size_t i = 0; i < wanted->depth; i++)
        hash = mixed(hash, wanted->addresses[i]);
    vec_each(frame, &wanted->script)
        hash = mixed(mixed(hash, (uintptr_t)frame->function), frame->line);
    struct stack *stack;
    for (; (stack = memo_get(&stacks->by_hash, hash)); hash++)
        if (is_same(stack, wanted))
            return stack;
    if (stacks->all.len == MAX_STACKS)
        return &stacks->others;
    stack = arena_new(&stacks->arena, struct stack);
    *stack = *wanted;
    stack->addresses = memcpy(arena_alloc(&stacks->arena, 1, size), wanted->addresses, size);
    stack->script = (frame_vec){0};
    vec_each(frame, &wanted->script)
        vec_push(&stacks->arena, &stack->script, *frame);
    vec_push(&stacks->arena, &stacks->all, stack);
    return memo_put(&stacks->arena, &stacks->by_hash, hash, stack);
}

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "stack_events");
}

static struct stack *stack_of(struct stacks *stacks, const struct gct_stack_event *event)
{
    struct captured thread = {.pc = event->pc,
                              .stack = (const uint8_t *)event->pages + event->start,
                              .stack_size = (size_t)(event->end - event->start)};
    memcpy(thread.regs, event->regs, sizeof(thread.regs));
    struct arena scratch = {0};
    uint64_t addresses[MAX_FRAMES];
    struct stack walked = {.addresses = addresses,
                           .script = scripts_read(&stacks->scripts, &scratch, event)};
    if (event->is_origin)
        memcpy(walked.thread, event->thread, sizeof(event->thread));
    walked.depth =
        unwinder_walk(stacks->unwinder, &thread, addresses, MAX_FRAMES, &walked.complete);
    struct stack *stack = find_or_add(stacks, &walked);
    arena_release(&scratch);
    return stack;
}

static void on_event(void *state, const void *record, size_t size)
{
    (void)size;
    struct stacks *stacks = state;
    const struct gct_stack_event *event = record;
    if (event->is_origin) {
        stacks->origin = stack_of(stacks, event);
        stacks->collections_at_origin = event->collections;
        return;
    }
    struct stack *stack = stacks->origin ?: stack_of(stacks, event);
    stack->count++;
    stack->pause_ns += event->pause_ns;
    if (event->collections > stacks->collections_at_origin)
        stacks->origin = NULL;
}

static void *begin(const struct mode_start *start, struct error *error)
{
    struct unwinder *unwinder =
        unwinder_new(start->process, &start->run->host->planner->debug_directories, error);
    if (!unwinder)
        return NULL;
    struct stacks *stacks = arena_new_owner(struct stacks, .unwinder = unwinder);
    scripts_begin(&stacks->scripts, start);
    return stacks;
}

static void add_frames(struct arena *arena, struct trigger *trigger, const frame_vec *frames)
{
    vec_each(frame, frames)
        vec_push(arena, &trigger->frames,
                 {arena_strdup(arena, frame->function), arena_strdup(arena, frame->file),
                  frame->line,
                  frame->language ? arena_strdup(arena, frame->language) : native_language});
}

static struct trigger describe(struct arena *arena, const struct stacks *stacks,
                               const struct stack *stack)
{
    struct trigger trigger = {.count = stack->count, .pause_ns = stack->pause_ns};
    for (size_t i = 0; i < stack->depth; i++)
        add_frames(arena, &trigger, unwinder_resolve(stacks->unwinder, stack->addresses[i]));
    if (!stack->complete)
        vec_push(arena, &trigger.frames,
                 {.function = stack->depth ? "[truncated]" : "[other stacks]",
                  .language = native_language});
    if (!scripts_failure(&stacks->scripts))
        add_frames(arena, &trigger, &stack->script);
    /* Where the program's own frames are known, they say more than its thread's name. */
    trigger.thread = *stack->thread ? arena_strdup(arena, stack->thread) : NULL;
    vec_each(frame, &trigger.frames)
        trigger.thread = frame_is_script(frame) ? NULL : trigger.thread;
    return trigger;
}

static void prepare_frames(const struct stacks *stacks)
{
    struct arena scratch = {0};
    u64_vec addresses = {0};
    vec_each(stack, &stacks->all)
        for (size_t i = 0; i < (*stack)->depth; i++)
            vec_push(&scratch, &addresses, (*stack)->addresses[i]);
    unwinder_prepare(stacks->unwinder, ASK_FRAMES, &addresses);
    arena_release(&scratch);
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct stacks *stacks = state;
    if (!stats->has_pauses)
        process_add_gap(arena, stats, "--stacks",
                        "stacks are taken when a pause ends, and no pause is probed here", 0);
    if (scripts_failure(&stacks->scripts))
        process_add_gap(arena, stats, "--stacks",
                        arena_printf(arena, "only native frames are shown: %s",
                                     scripts_failure(&stacks->scripts)),
                        0);
    prepare_frames(stacks);
    vec_each(stack, &stacks->all)
        if ((*stack)->count)
            vec_push(arena, &stats->triggers, describe(arena, stacks, *stack));
    if (stacks->others.count)
        vec_push(arena, &stats->triggers, describe(arena, stacks, &stacks->others));
    /* Different addresses can have the same names and lines. */
    triggers_merge(&stats->triggers);
    unwinder_report(stacks->unwinder, "--stacks", arena, stats);
}

static void end(void *state)
{
    struct stacks *stacks = state;
    unwinder_free(stacks->unwinder);
    scripts_end(&stacks->scripts);
    arena_release(&stacks->arena);
}

const struct mode stacks_mode = {
    .needs_loops = true,
    .object = stacks_bpf__elf_bytes,
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_stack_event),
             .serial_offset = offsetof(struct gct_stack_event, serial),
             .on_record = on_event},
    .begin = begin,
    .collect = collect,
    .end = end,
};
