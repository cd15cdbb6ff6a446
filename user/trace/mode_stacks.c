/* --stacks: unwinds the stack at the end of each pause, and adds up the pauses of equal stacks. */
#include <bpf/libbpf.h>
#include <string.h>

#include "base/text.h"
#include "gctrace/stacks.h"
#include "trace/mode.h"
#include "unwind/memo.h"
#include "unwind/unwinder.h"

#include "kernel/skeleton.h"
#include "trace/feed.h"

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
struct ledger {
    struct arena arena;
    struct unwinder *unwinder;
    VEC(struct stack *) stacks;
    struct memo by_hash;
    struct stack others; /* those beyond MAX_STACKS */
};

struct stacks {
    struct arena arena;
    struct mode_host host;
    struct stacks_bpf *skeleton;
    struct feed feed; /* of struct ledger */
};

static struct stack *find_or_add(struct ledger *ledger, const struct stack *wanted)
{
    size_t size = wanted->depth * sizeof(*wanted->addresses);
    uint64_t hash = 0;
    for (size_t i = 0; i < wanted->depth; i++)
        hash = (hash ^ wanted->addresses[i]) * 0x100000001b3ULL;
    struct stack *stack;
    for (; (stack = memo_get(&ledger->by_hash, hash)); hash++)
        if (stack->depth == wanted->depth && memcmp(stack->addresses, wanted->addresses, size) == 0)
            return stack;
    if (ledger->stacks.len == MAX_STACKS)
        return &ledger->others;
    stack = arena_new(&ledger->arena, struct stack);
    *stack = *wanted;
    stack->addresses = memcpy(arena_alloc(&ledger->arena, 1, size), wanted->addresses, size);
    vec_push(&ledger->arena, &ledger->stacks, stack);
    return memo_put(&ledger->arena, &ledger->by_hash, hash, stack);
}

static int on_event(void *feed, void *data, size_t size)
{
    const struct gct_stack_event *event = data;
    struct ledger *ledger = size < sizeof(*event) ? NULL : feed_find(feed, event->serial);
    if (!ledger)
        return 0;
    struct captured thread = {.pc = event->pc,
                              .stack = (const uint8_t *)event->pages + event->start,
                              .stack_size = (size_t)(event->end - event->start)};
    memcpy(thread.regs, event->regs, sizeof(thread.regs));
    uint64_t addresses[MAX_FRAMES];
    struct stack walked = {.addresses = addresses};
    walked.depth =
        unwinder_walk(ledger->unwinder, &thread, addresses, MAX_FRAMES, &walked.complete);
    struct stack *stack = find_or_add(ledger, &walked);
    stack->count++;
    stack->pause_ns += event->pause_ns;
    return 0;
}

static void close_mode(void *state)
{
    struct stacks *stacks = state;
    feed_close(&stacks->feed);
    stacks_bpf__destroy(stacks->skeleton);
    arena_release(&stacks->arena);
}

static int load(struct stacks *stacks, struct error *error)
{
    stacks->skeleton = stacks_bpf__open();
    if (engine_load_mode(stacks->host.engine, stacks->skeleton ? stacks->skeleton->obj : NULL,
                         GCT_ROUTINE_STACKS, error) < 0)
        return -1;
    return feed_open(&stacks->feed, stacks->host.loop,
                     bpf_map__fd(stacks->skeleton->maps.stack_events), 0, on_event, &stacks->feed,
                     error);
}

static void *open_mode(const struct mode_host *host, struct error *error)
{
    struct stacks *stacks = arena_new_owner(struct stacks, .host = *host);
    if (load(stacks, error) == 0)
        return stacks;
    close_mode(stacks);
    return NULL;
}

static int begin(void *state, const struct target *target, const struct process *process,
                 struct error *error)
{
    struct stacks *stacks = state;
    struct unwinder *unwinder =
        unwinder_new(process, &stacks->host.planner->debug_directories, error);
    if (!unwinder)
        return -1;
    feed_add(&stacks->feed, target, arena_new_owner(struct ledger, .unwinder = unwinder));
    return 0;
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

static void collect(void *state, const struct target *target, struct arena *arena,
                    struct process_stats *stats)
{
    const struct ledger *ledger = feed_catch_up(&((struct stacks *)state)->feed, target);
    if (!stats->has_pauses)
        vec_push(arena, &stats->missing,
                 {"--stacks", "stacks are taken when a pause ends, and no pause is probed here"});
    vec_each(stack, &ledger->stacks)
        vec_push(arena, &stats->triggers, describe(arena, ledger->unwinder, *stack));
    if (ledger->others.count)
        vec_push(arena, &stats->triggers, describe(arena, ledger->unwinder, &ledger->others));
    merge_equal(stats);
    vec_sort(&stats->triggers, longest_first);
}

static void forget(void *state, const struct target *target)
{
    struct ledger *ledger = feed_remove(&((struct stacks *)state)->feed, target);
    unwinder_free(ledger->unwinder);
    arena_release(&ledger->arena);
}

const struct mode stacks_mode = {MODE_STACKS, open_mode, close_mode, begin, collect, forget};
