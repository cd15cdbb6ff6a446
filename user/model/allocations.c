#include "model/allocations.h"

#include "base/text.h"
#include "model/stacks.h"

static int by_line(const struct allocation *a, const struct allocation *b)
{
    return text_order(a->file, b->file)
               ?: ORDER(a->line, b->line) ?: text_order(a->function, b->function);
}

static int by_line_and_type(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return by_line(a, b) ?: text_order(a->type, b->type);
}

static int by_everything(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return by_line_and_type(a, b) ?: frames_order(&a->frames, &b->frames);
}

static int largest_first(const void *left, const void *right)
{
    return ORDER(allocation_bytes(right), allocation_bytes(left)) ?: by_everything(left, right);
}

static int by_type(const void *left, const void *right)
{
    return text_order(((const struct allocation *)left)->type,
                      ((const struct allocation *)right)->type);
}

/* Adds up the rows that the order finds equal. The largest gives the sum its labels. */
static void add_up(allocation_vec *rows, int (*order)(const void *, const void *))
{
    vec_sort(rows, order);
    size_t kept = 0;
    uint64_t largest = 0;
    vec_each(row, rows) {
        struct allocation next = *row, before = {0};
        if (kept && order(&rows->at[kept - 1], row) == 0)
            before = rows->at[--kept];
        else
            largest = 0;
        struct allocation *sum = &rows->at[kept++];
        *sum = allocation_bytes(&next) >= largest ? next : before;
        largest = allocation_bytes(&next) > largest ? allocation_bytes(&next) : largest;
        sum->count = before.count + next.count;
        sum->requested_bytes = before.requested_bytes + next.requested_bytes;
        sum->allocated_bytes = before.allocated_bytes + next.allocated_bytes;
        sum->grown_bytes = before.grown_bytes + next.grown_bytes;
        sum->samples = before.samples + next.samples;
        sum->is_estimated = before.is_estimated || next.is_estimated;
    }
    rows->len = kept;
    vec_sort(rows, largest_first);
}

static allocation_vec sums(struct arena *arena, const allocation_vec *rows,
                           int (*order)(const void *, const void *))
{
    allocation_vec copy = {0};
    vec_each(row, rows)
        vec_push(arena, &copy, *row);
    add_up(&copy, order);
    return copy;
}

uint64_t allocations_total(const allocation_vec *rows)
{
    uint64_t total = 0;
    vec_each(row, rows)
        total += allocation_bytes(row);
    return total;
}

void allocations_merge(allocation_vec *rows)
{
    add_up(rows, by_everything);
}

allocation_vec allocations_by_line(struct arena *arena, const allocation_vec *rows)
{
    return sums(arena, rows, by_line_and_type);
}

void allocations_add_types(struct arena *arena, struct mode_rows *modes)
{
    allocation_vec types = sums(arena, &modes->allocations, by_type);
    vec_each(type, &types)
        if (type->type)
            vec_push(arena, &modes->types,
                     {.name = type->type, .allocated_bytes = type->allocated_bytes});
    arena_drop(arena, types.at);
}
