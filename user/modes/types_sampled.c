#include "modes/types_sampled.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

/* One stack, and then the sum of those with its line and type. */
struct in_use {
    struct source_frame frame;
    const char *type;
    double count, bytes, first_bytes, allocated_bytes; /* the last is during the trace */
};

int sampled_begin(struct own_samples *own, const struct mode_start *start, struct error *error)
{
    if (!start->runtime.runtime->read_own_samples)
        return 0;
    own->reader = reader_new(start->process, start->runtime);
    own->table = stack_table_new(start->process, own->reader, STACKS_OF_ALLOCATIONS,
                                 &start->run->host->planner->debug_directories, error);
    sampled_read(own, false);
    return own->table ? 0 : -1;
}

void sampled_read(struct own_samples *own, bool is_last)
{
    if (!own->table)
        return;
    reader_refresh(own->reader, monotonic_ns());
    own_samples_read(own, is_last);
}

static int by_line_and_type(const void *left, const void *right)
{
    const struct in_use *a = left, *b = right;
    return ORDER(a->frame.line, b->frame.line)
               ?: text_order(a->frame.function, b->frame.function)
               ?: text_order(a->frame.file, b->frame.file) ?: text_order(a->type, b->type);
}

void sampled_collect(const struct own_samples *own, struct arena *arena,
                     struct process_stats *stats)
{
    if (!own->table)
        return;
    if (!own->is_on) {
        process_add_gap(arena, stats, "--types", own->failure.what, 0);
        return;
    }
    VEC(struct in_use) stacks = {0};
    stack_table_prepare(own->table);
    vec_each(each, &own->all) {
        const struct own_sample *first = &(*each)->first, *latest = &(*each)->latest;
        if (latest->live_bytes <= 0 && first->live_bytes <= 0)
            continue;
        struct stack_stats stack = stack_table_row(own->table, arena, (*each)->stack, true);
        if (stack.frames.len)
            vec_push(arena, &stacks,
                     {*stack.frames.at, stack.reason, latest->live, latest->live_bytes,
                      first->live_bytes, latest->allocated_bytes - first->allocated_bytes});
    }
    vec_sort(&stacks, by_line_and_type);
    struct in_use sum = {0};
    vec_each(stack, &stacks) {
        sum = (struct in_use){stack->frame,
                              stack->type,
                              sum.count + stack->count,
                              sum.bytes + stack->bytes,
                              sum.first_bytes + stack->first_bytes,
                              sum.allocated_bytes + stack->allocated_bytes};
        if (stack + 1 < stacks.at + stacks.len && by_line_and_type(stack, stack + 1) == 0)
            continue;
        /* The first figures can be from a collection long before the trace. */
        double grown = fmin(sum.bytes - sum.first_bytes, sum.allocated_bytes);
        if (sum.bytes >= 1)
            vec_push(arena, &stats->modes.types,
                     {.name = sum.type,
                      .has_live = true,
                      .live = (uint64_t)round(sum.count),
                      .live_bytes = (uint64_t)sum.bytes,
                      .grown_bytes = (uint64_t)fmax(0, grown),
                      .function = sum.frame.function,
                      .file = sum.frame.file,
                      .line = sum.frame.line});
        sum = (struct in_use){0};
    }
    stack_table_report(own->table, "--types", arena, stats);
}

void sampled_end(struct own_samples *own)
{
    if (own->table)
        stack_table_free(own->table);
    reader_free(own->reader);
    arena_release(&own->arena);
}
