#include "model/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void *rows_at(const struct shape *shape, const struct rows *rows, size_t index)
{
    return member_at(rows->at, index * shape->size);
}

void *rows_push(struct arena *arena, const struct shape *shape, struct rows *rows)
{
    rows->at = vec_reserve(arena, rows->at, rows->len, &rows->cap, shape->size);
    return memset(rows_at(shape, rows, rows->len++), 0, shape->size);
}

static int row_order(const struct shape *shape, const void *a, const void *b);

static int list_order(const struct shape *shape, const struct rows *a, const struct rows *b)
{
    int order = ORDER(a->len, b->len);
    for (size_t i = 0; !order && i < a->len; i++)
        order = row_order(shape, rows_at(shape, a, i), rows_at(shape, b, i));
    return order;
}

static int key_order(const struct property *key, const void *a, const void *b)
{
    switch (key->type) {
    case PROPERTY_TEXT:
    case PROPERTY_PATH:
        return text_order(*(const char *const *)a, *(const char *const *)b);
    case PROPERTY_ID:
        return ORDER(*(const int *)a, *(const int *)b);
    case PROPERTY_LINE:
        return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
    case PROPERTY_TIME:
        return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
    case PROPERTY_LIST:
        return list_order(key->shape, a, b);
    case PROPERTY_ROLE:
        return ORDER(*(const enum gct_role *)a, *(const enum gct_role *)b);
    case PROPERTY_FLAG:
        return ORDER(*(const bool *)a, *(const bool *)b);
    default:
        abort(); /* an amount cannot be a key */
    }
}

static const struct property *key_at(const struct shape *shape, unsigned place)
{
    vec_each(property, shape)
        if (property->key == place)
            return property;
    return NULL;
}

static int row_order(const struct shape *shape, const void *a, const void *b)
{
    int order = 0;
    const struct property *key;
    for (unsigned place = 1; !order && (key = key_at(shape, place)); place++)
        order = key_order(key, member_at(a, key->offset), member_at(b, key->offset));
    return order;
}

static bool has_flag(const struct shape *shape, enum property_flag flag)
{
    vec_each(property, shape)
        if (property->flags & flag)
            return true;
    return false;
}

/* A count, or the number of spans. */
static uint64_t amount(const struct property *property, const void *row)
{
    const void *member = member_at(row, property->offset);
    return property->type == PROPERTY_SPANS ? ((const struct histogram *)member)->count
                                            : *(const uint64_t *)member;
}

bool row_is_idle(const struct shape *shape, const void *now, const void *earlier)
{
    vec_each(property, shape)
        if ((property->flags & IS_ACTIVITY &&
             amount(property, now) > (earlier ? amount(property, earlier) : 0)) ||
            (property->type == PROPERTY_GAUGE && amount(property, now)))
            return false;
    return has_flag(shape, IS_ACTIVITY);
}

static uint64_t weight(const struct shape *shape, const void *row)
{
    uint64_t sum = 0;
    vec_each(property, shape)
        if (property->flags & IS_WEIGHT)
            sum += amount(property, row);
    return sum;
}

static int heaviest_first(const void *a, const void *b, void *shape)
{
    uint64_t a_weight = weight(shape, a), b_weight = weight(shape, b);
    return ORDER(b_weight, a_weight) ?: row_order(shape, a, b);
}

void rows_rank(const struct shape *shape, struct rows *rows)
{
    if (rows->len > 1 && has_flag(shape, IS_WEIGHT))
        qsort_r(rows->at, rows->len, shape->size, heaviest_first, (void *)shape);
}

void rows_append(struct arena *arena, const struct shape *shape, struct rows *to,
                 const struct rows *from)
{
    for (size_t i = 0; i < from->len; i++) {
        const void *row = rows_at(shape, from, i);
        void *copy = memcpy(rows_push(arena, shape, to), row, shape->size);
        vec_each(property, shape)
            label_copy(arena, property, member_at(copy, property->offset),
                       member_at(row, property->offset));
    }
}

void label_copy(struct arena *arena, const struct property *label, void *to, const void *from)
{
    switch (label->type) {
    case PROPERTY_TEXT:
    case PROPERTY_PATH:
        *(const char **)to = arena_strdup(arena, *(const char *const *)from);
        break;
    case PROPERTY_ID:
    case PROPERTY_LINE:
    case PROPERTY_TIME:
        memcpy(to, from, label->size);
        break;
    case PROPERTY_LIST:
    case PROPERTY_PAIRS:
        *(struct rows *)to = (struct rows){0};
        rows_append(arena, label->shape, to, from);
        break;
    default:
        break;
    }
}

/* It holds a position and not a pointer, so that the rows can move. */
struct index_entry {
    const struct shape *shape;
    const struct rows *rows;
    size_t position;
};

static void *entry_row(const struct index_entry *entry)
{
    return rows_at(entry->shape, entry->rows, entry->position);
}

static int by_key(const void *a, const void *b)
{
    return row_order(((const struct index_entry *)a)->shape, entry_row(a), entry_row(b));
}

struct row_index row_index_of(const struct shape *shape, const struct rows *rows)
{
    return (struct row_index){.shape = shape, .rows = rows, .set.compare = by_key};
}

void *row_index_find(struct row_index *index, const void *row)
{
    while (index->rows && index->indexed < index->rows->len) {
        struct index_entry *entry = arena_new(&index->arena, struct index_entry);
        *entry = (struct index_entry){index->shape, index->rows, index->indexed++};
        set_add(&index->set, entry);
    }
    const struct rows wanted = {.at = (void *)row, .len = 1};
    const struct index_entry *found =
        set_find(&index->set, &(struct index_entry){index->shape, &wanted, 0});
    return found ? entry_row(found) : NULL;
}

void row_index_release(struct row_index *index)
{
    set_release(&index->set);
    arena_release(&index->arena);
}
