#include "stacks/table.h"

#include <string.h>
#include <sys/param.h>

#include "base/set.h"
#include "base/text.h"
#include "model/stacks.h"
#include "unwind/unwinder.h"

#define MAX_FRAMES 256

/* While the table has fewer frames than the first number, a new stack keeps the second. */
static const struct {
    size_t held, kept;
} depths[] = {{100000, MAX_FRAMES}, {160000, 12}, {200000, 1}};

/* An allocation's first frames are the allocator's. */
#define LEAST_NATIVE_FRAMES 8

struct stack {
    struct stack_total total; /* first, so that it leads here */
    const char *reason;
    u64_vec addresses; /* of native frames, which are named only at the end */
    frame_vec script;
    bool is_complete, is_cut;
    bool has_inlined; /* among its addresses */
};

struct stack_table {
    struct arena arena;
    struct unwinder *unwinder;
    struct runtime_reader *reader;
    enum stack_use use;
    VEC(struct stack *) all;
    size_t frames;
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
               ?: (depth ? memcmp(a->addresses.at, b->addresses.at, depth * sizeof(uint64_t)) : 0)
               ?: frames_order(&a->script, &b->script)
               ?: text_order(a->reason, b->reason) ?: ORDER(a->is_cut, b->is_cut);
}

struct stack_table *stack_table_new(const struct process *process, struct runtime_reader *reader,
                                    enum stack_use use, const string_vec *debug_directories,
                                    struct error *error)
{
    struct unwinder *unwinder = unwinder_new(process, debug_directories, error);
    if (!unwinder)
        return NULL;
    return arena_new_owner(struct stack_table, .unwinder = unwinder, .reader = reader, .use = use,
                           .known.compare = by_content, .texts.compare = by_text);
}

void stack_table_free(struct stack_table *table)
{
    unwinder_free(table->unwinder);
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
    *stack = (struct stack){.reason = intern(table, taken->reason),
                            .is_complete = taken->is_complete,
                            .is_cut = taken->is_cut,
                            .has_inlined = taken->has_inlined};
    table->frames += 1 + taken->addresses.len + taken->script.len;
    vec_each(address, &taken->addresses)
        vec_push(&table->arena, &stack->addresses, *address);
    vec_each(frame, &taken->script)
        vec_push(&table->arena, &stack->script,
                 {intern(table, frame->function), intern(table, frame->file), frame->line,
                  frame->language});
    return *vec_push(&table->arena, &table->all, set_add(&table->known, stack));
}

static struct stack_total *find_or_add(struct stack_table *table, struct stack taken)
{
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        size_t kept = depths[i].kept, native = MAX(kept, LEAST_NATIVE_FRAMES);
        taken.is_cut |= taken.script.len ? taken.script.len > kept : taken.addresses.len > native;
        taken.addresses.len = MIN(taken.addresses.len, native);
        taken.script.len = MIN(taken.script.len, kept);
        struct stack *stack = set_find(&table->known, &taken);
        if (stack || table->frames < depths[i].held)
            return &(stack ?: add(table, &taken))->total;
    }
    return &table->others.total;
}

struct stack_total *stack_table_take(struct stack_table *table, const struct captured *thread,
                                     frame_vec script, const char *reason)
{
    struct runtime_reader *reader = table->reader;
    const struct runtime *runtime = reader->process.runtime;
    bool has_jit = runtime->read_jit_frames && reader->layout,
         wants_native = !has_jit || table->use == STACKS_OF_PAUSES;
    struct arena scratch = {0};
    uint64_t addresses[MAX_FRAMES];
    struct walk walk = {0};
    /* Pins are found by frame pointers, and a runtime that uses them needs no more. */
    if (wants_native || !reader->told.pinning.slot)
        walk = unwinder_walk(table->unwinder, thread, addresses, MAX_FRAMES);
    struct stack taken = {.reason = reason,
                          .addresses = {addresses, wants_native ? walk.depth : 0, 0},
                          .script = script,
                          .is_complete = walk.is_complete || !wants_native};
    if (has_jit && (!walk.is_complete || thread->pin_count))
        runtime->read_jit_frames(&scratch, reader, thread, walk.last, &taken.script);
    /* The frame that unwinding could not leave is the JIT's. */
    if (has_jit && taken.script.len && !taken.is_complete) {
        taken.addresses.len--;
        taken.is_complete = true;
    }
    struct stack_total *total = find_or_add(table, taken);
    arena_release(&scratch);
    return total;
}

struct stack_total *stack_table_take_calls(struct stack_table *table, const u64_vec *calls)
{
    return find_or_add(
        table, (struct stack){.addresses = *calls, .is_complete = true, .has_inlined = true});
}

static void add_frame(struct arena *arena, struct stack_stats *row,
                      const struct source_frame *frame)
{
    vec_push(arena, &row->frames,
             {arena_strdup(arena, frame->function), arena_strdup(arena, frame->file), frame->line,
              arena_strdup(arena, frame->language ?: native_language)});
}

/* Drops the allocator's frames if others follow. The code that called it may show the type. */
static void add_native_frames(struct arena *arena, struct stack_stats *row,
                              const struct stack_table *table, const struct stack *stack)
{
    bool is_in_allocator = table->use == STACKS_OF_ALLOCATIONS;
    vec_each(address, &stack->addresses) {
        const frame_vec *frames = unwinder_resolve(table->unwinder, *address);
        for (size_t i = 0; i < (stack->has_inlined ? 1 : frames->len); i++) {
            if (is_in_allocator && frame_is_script(&frames->at[i])) {
                const char *type = unwinder_allocated_type(table->unwinder, *address);
                row->reason = row->reason ?: arena_strdup(arena, type);
                row->frames.len = 0;
                is_in_allocator = false;
            }
            add_frame(arena, row, &frames->at[i]);
        }
    }
}

struct stack_stats stack_table_row(const struct stack_table *table, struct arena *arena,
                                   const struct stack_total *total, bool with_script)
{
    const struct stack *stack = (const struct stack *)total;
    struct stack_stats row = {.count = total->count,
                              .weight = total->weight,
                              .reason = arena_strdup(arena, stack->reason)};
    add_native_frames(arena, &row, table, stack);
    if (!stack->is_complete || (stack->is_cut && !stack->script.len))
        add_frame(arena, &row,
                  &(struct source_frame){.function = stack == &table->others ? "[other stacks]"
                                                                             : TRUNCATED_FRAME});
    for (size_t i = 0; with_script && i < stack->script.len; i++)
        add_frame(arena, &row, &stack->script.at[i]);
    if (with_script && stack->is_cut && stack->script.len)
        add_frame(arena, &row,
                  &(struct source_frame){.function = TRUNCATED_FRAME,
                                         .language = stack->script.at->language});
    return row;
}

void stack_table_prepare(const struct stack_table *table)
{
    struct arena scratch = {0};
    u64_vec addresses = {0};
    vec_each(stack, &table->all)
        vec_each(address, &(*stack)->addresses)
            vec_push(&scratch, &addresses, *address);
    unwinder_prepare(table->unwinder, ASK_FRAMES, &addresses);
    arena_release(&scratch);
}

stack_vec stack_table_rows(const struct stack_table *table, struct arena *arena, bool with_script)
{
    stack_vec rows = {0};
    stack_table_prepare(table);
    vec_each(stack, &table->all)
        if ((*stack)->total.count)
            vec_push(arena, &rows, stack_table_row(table, arena, &(*stack)->total, with_script));
    if (table->others.total.count)
        vec_push(arena, &rows, stack_table_row(table, arena, &table->others.total, with_script));
    return rows;
}

void stack_table_report(const struct stack_table *table, const char *option, struct arena *arena,
                        struct process_stats *stats)
{
    unwinder_report(table->unwinder, option, arena, stats);
}
