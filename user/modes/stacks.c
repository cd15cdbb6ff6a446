/* --stacks: unwinds the stack at the end of each pause, and adds up the pauses of equal stacks. */
#include <string.h>

#include "base/text.h"
#include "gctrace/modes/stacks.h"
#include "modes/mode.h"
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
};

/* The stacks of one target. */
struct stacks {
    struct arena arena;
    struct unwinder *unwinder;
    VEC(struct stack *) all;
    struct memo by_hash;
    struct stack others; /* those beyond MAX_STACKS */
};

static struct stack *find_or_add(struct stacks *stacks, const struct stack *wanted)
{
    size_t size = wanted->depth * sizeof(*wanted->addresses);
    uint64_t hash = 0;
    for (size_t i = 0; i < wanted->depth; i++)
        hash = (hash ^ wanted->addresses[i]) * 0x100000001b3ULL;
    struct stack *stack;
    for (; (stack = memo_get(&stacks->by_hash, hash)); hash++)
        if (stack->depth == wanted->depth && memcmp(stack->addresses, wanted->addresses, size) == 0)
            return stack;
    if (stacks->all.len == MAX_STACKS)
        return &stacks->others;
    stack = arena_new(&stacks->arena, struct stack);
    *stack = *wanted;
    stack->addresses = memcpy(arena_alloc(&stacks->arena, 1, size), wanted->addresses, size);
    vec_push(&stacks->arena, &stacks->all, stack);
    return memo_put(&stacks->arena, &stacks->by_hash, hash, stack);
}

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "stack_events");
}

static void on_event(void *state, const void *record, size_t size)
{
    (void)size;
    struct stacks *stacks = state;
    const struct gct_stack_event *event = record;
    struct captured thread = {.pc = event->pc,
                              .stack = (const uint8_t *)event->pages + event->start,
                              .stack_size = (size_t)(event->end - event->start)};
    memcpy(thread.regs, event->regs, sizeof(thread.regs));
    uint64_t addresses[MAX_FRAMES];
    struct stack walked = {.addresses = addresses};
    walked.depth =
        unwinder_walk(stacks->unwinder, &thread, addresses, MAX_FRAMES, &walked.complete);
    struct stack *stack = find_or_add(stacks, &walked);
    stack->count++;
    stack->pause_ns += event->pause_ns;
}

static void *begin(const struct mode_start *start, struct error *error)
{
    struct unwinder *unwinder =
        unwinder_new(start->process, &start->run->host->planner->debug_directories, error);
    return unwinder ? arena_new_owner(struct stacks, .unwinder = unwinder) : NULL;
}

static struct trigger describe(struct arena *arena, struct unwinder *unwinder,
                               const struct stack *stack)
{
    struct trigger trigger = {.count = stack->count, .pause_ns = stack->pause_ns};
    for (size_t i = 0; i < stack->depth; i++) {
        const frame_vec *frames = unwinder_resolve(unwinder, stack->addresses[i]);
        vec_each(frame, frames)
            vec_push(arena, &trigger.frames,
                     {arena_strdup(arena, frame->function), arena_strdup(arena, frame->file),
                      frame->line});
    }
    if (!stack->complete)
        vec_push(arena, &trigger.frames,
                 {.function = stack->depth ? "[truncated]" : "[other stacks]"});
    return trigger;
}

static int by_frames(const void *left, const void *right)
{
    const frame_vec *a = &((const struct trigger *)left)->frames,
                    *b = &((const struct trigger *)right)->frames;
    int order = ORDER(a->len, b->len);
    for (size_t i = 0; !order && i < a->len; i++)
        order = ORDER(a->at[i].line, b->at[i].line)
                    ?: text_order(a->at[i].function, b->at[i].function)
                    ?: text_order(a->at[i].file, b->at[i].file);
    return order;
}

static int longest_first(const void *left, const void *right)
{
    const struct trigger *a = left, *b = right;
    return ORDER(b->pause_ns, a->pause_ns) ?: by_frames(a, b);
}

/* Different addresses can have the same names and lines. */
static void merge_equal(struct process_stats *stats)
{
    vec_sort(&stats->triggers, by_frames);
    size_t kept = 0;
    vec_each(trigger, &stats->triggers) {
        if (kept && by_frames(&stats->triggers.at[kept - 1], trigger) == 0) {
            stats->triggers.at[kept - 1].count += trigger->count;
            stats->triggers.at[kept - 1].pause_ns += trigger->pause_ns;
        } else {
            stats->triggers.at[kept++] = *trigger;
        }
    }
    stats->triggers.len = kept;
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
        process_add_missing(arena, stats, "--stacks",
                            "stacks are taken when a pause ends, and no pause is probed here");
    prepare_frames(stacks);
    vec_each(stack, &stacks->all)
        vec_push(arena, &stats->triggers, describe(arena, stacks->unwinder, *stack));
    if (stacks->others.count)
        vec_push(arena, &stats->triggers, describe(arena, stacks->unwinder, &stacks->others));
    merge_equal(stats);
    vec_sort(&stats->triggers, longest_first);
    unwinder_report(stacks->unwinder, "--stacks", arena, stats);
}

static void end(void *state)
{
    struct stacks *stacks = state;
    unwinder_free(stacks->unwinder);
    arena_release(&stacks->arena);
}

const struct mode stacks_mode = {
    .object = stacks_bpf__elf_bytes,
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_stack_event),
             .serial_offset = offsetof(struct gct_stack_event, serial),
             .on_record = on_event},
    .begin = begin,
    .collect = collect,
    .end = end,
};
