/* Rows of any type, handled by their shape. */
#pragma once

#include "base/set.h"
#include "model/shape.h"

/* Stands for any VEC. */
struct __attribute__((may_alias)) rows {
    void *at;
    size_t len, cap;
};

/* The member at the offset. Like strchr(), it leaves constness to the caller. */
static inline void *member_at(const void *object, size_t offset)
{
    return (char *)object + offset;
}

/* False for a property that is null because it could not be measured. */
static inline bool property_is_measured(const struct property *property, const void *object)
{
    return !(property->flags & IS_MEASURED) || *(const bool *)member_at(object, property->measured);
}

void *rows_at(const struct shape *shape, const struct rows *rows, size_t index);
/* Appends a zeroed row, which moves the others. */
void *rows_push(struct arena *arena, const struct shape *shape, struct rows *rows);
/* Appends deep copies of a list's rows. */
void rows_append(struct arena *arena, const struct shape *shape, struct rows *to,
                 const struct rows *from);
/* Puts the heaviest first, if the shape has weights. */
void rows_rank(const struct shape *shape, struct rows *rows);

/* True if the shape has IS_ACTIVITY members and none grew. `earlier` is NULL for a new row. */
bool row_is_idle(const struct shape *shape, const void *now, const void *earlier);
/* Makes a deep copy of a label, and ignores other properties. Both pointers are to the member. */
void label_copy(struct arena *arena, const struct property *label, void *to, const void *from);

/* Finds rows by their keys, since a mode can have thousands. The rows may move meanwhile. */
struct row_index {
    struct arena arena;
    const struct shape *shape;
    const struct rows *rows;
    size_t indexed;
    struct set set;
};

/* The rows may be NULL, for none. */
struct row_index row_index_of(const struct shape *shape, const struct rows *rows);
/* The first row with the same key as this one, also among those appended since; or NULL. */
void *row_index_find(struct row_index *index, const void *row);
void row_index_release(struct row_index *index);
