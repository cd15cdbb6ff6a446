#include "stacks/table.h"

#include <string.h>

#include "base/set.h"
#include "base/text.h"
#include "model/stacks.h"
#include "unwind/unwinder.h"

#define MAX_STACKS 8192 /* later ones are added up as one */
#define MAX_FRAMES 256

struct stack {
    struct stack_total total;
    const char *reason;
    u64_vec addresses; /* of native frames, which are named only at the end */
    frame_vec script;
    bool is_complete;
};

struct stack_table {
    struct arena arena;
    struct unwinder *unwinder;
    struct runtime_process runtime;
    VEC(struct stack *) all;
    struct set known, texts;
    struct stack others;
};

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int by_content(const void *left, const void *right)
{
    const struct stack *a = left, *b = right;
    size_t depth = a->addresses.len;
    return ORDER(depth, b->addresses.len)
               ?: memcmp(a->addresses.at, b->addresses.at, depth * sizeof(*a->addresses.at))
               ?: frames_order(&a->script, &b->script) ?: text_order(a->reason, b->reason);
}

struct stack_table *stack_table_new(const struct process *process, struct runtime_process runtime,
                                    const string_vec *debug_directories, struct error *error)
{
    struct unwinder *unwinder = unwinder_new(process, debug_directories, error);
    if (!unwinder)
        return NULL;
    if (runtime.runtime->read_jit_frames)
        runtime.memory = memory_open(process, false);
    return arena_new_owner(struct stack_table, .unwinder = unwinder, .runtime = runtime,
                           .known.compare = by_content, .texts.compare = by_text);
}

void stack_table_free(struct stack_table *table)
{
    unwinder_free(table->unwinder);
    memory_close(&table->runtime.memory);
    set_release(&table->known);
    set_release(&table->texts);
    arena_release(&table->arena);
}

static const char *intern(struct stack_table *table, const char *text)
{
    const char *known = text ? set_find(&table->texts, text) : NULL;
    return known || !text ? known : set_add(&table->texts, arena_strdup(&table->arena, text));
}

static struct stack *add(struct stack_table *table, const struct stack *taken)
{
    struct stack *stack = arena_new(&table->arena, struct stack);
    stack->reason = intern(table, taken->reason);
    stack->is_complete = taken->is_complete;
    vec_each(address, &taken->addresses)
        vec_push(&table->arena, &stack->addresses, *address);
    vec_each(frame, &taken->script)
        vec_push(&table->arena, &stack->script,
                 {intern(table, frame->function), intern(table, frame->file), frame->line,
                  frame->language});
    return *vec_push(&table->arena, &table->all, set_add(&table->known, stack));
}

struct stack_total *stack_table_take(struct stack_table *table, const struct captured *thread,
                                     frame_vec script, const char *reason)
{
    const struct runtime *runtime = table->runtime.runtime;
    struct arena scratch = {0};
    uint64_t addresses[MAX_FRAMES];
    struct walk walk = unwinder_walk(table->unwinder, thread, addresses, MAX_FRAMES);
    struct stack taken = {{0}, reason, {addresses, walk.depth, 0}, script, walk.is_complete};
    if (!walk.is_complete && !script.len && runtime->read_jit_frames)
        taken.is_complete =
            runtime->read_jit_frames(&scratch, &table->runtime, thread, walk.last, &taken.script);
    struct stack *stack = set_find(&table->known, &taken);
    if (!stack)
        stack = table->all.len < MAX_STACKS ? add(table, &taken) : &table->others;
    arena_release(&scratch);
    return &stack->total;
}

static void add_frames(struct arena *arena, struct stack_stats *row, const frame_vec *frames)
{
    vec_each(frame, frames)
        vec_push(arena, &row->frames,
                 {arena_strdup(arena, frame->function), arena_strdup(arena, frame->file),
                  frame->line, arena_strdup(arena, frame->language ?: native_language)});
}

static struct stack_stats row_of(struct arena *arena, const struct stack_table *table,
                                 const struct stack *stack, bool with_script)
{
    struct stack_stats row = {.count = stack->total.count,
                              .weight = stack->total.weight,
                              .reason = arena_strdup(arena, stack->reason)};
    vec_each(address, &stack->addresses)
        add_frames(arena, &row, unwinder_resolve(table->unwinder, *address));
    if (!stack->is_complete)
        vec_push(arena, &row.frames,
                 {.function = stack->addresses.len ? "[truncated]" : "[other stacks]",
                  .language = native_language});
    if (with_script)
        add_frames(arena, &row, &stack->script);
    return row;
}

stack_vec stack_table_rows(const struct stack_table *table, struct arena *arena, bool with_script)
{
    stack_vec rows = {0};
    u64_vec addresses = {0};
    vec_each(stack, &table->all)
        vec_each(address, &(*stack)->addresses)
            vec_push(arena, &addresses, *address);
    unwinder_prepare(table->unwinder, ASK_FRAMES, &addresses);
    arena_drop(arena, addresses.at);
    vec_each(stack, &table->all)
        if ((*stack)->total.count)
            vec_push(arena, &rows, row_of(arena, table, *stack, with_script));
    if (table->others.total.count)
        vec_push(arena, &rows, row_of(arena, table, &table->others, with_script));
    return rows;
}

void stack_table_report(const struct stack_table *table, const char *option, struct arena *arena,
                        struct process_stats *stats)
{
    unwinder_report(table->unwinder, option, arena, stats);
}
