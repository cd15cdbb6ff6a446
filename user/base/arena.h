/*
 * Allocations that share one lifetime, and growable arrays on top of them.
 * Memory comes zeroed. Running out of it aborts: the kernel removes our probes when we die.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(string, first) __attribute__((__format__(printf, string, first)))

/* Prints that memory has run out, and aborts. */
_Noreturn void out_of_memory(void);

/* A zeroed arena is empty and ready. It may be moved by assignment. */
struct arena {
    struct arena_block *newest;
};

__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* Frees one allocation early. Accepts NULL. */
void arena_drop(struct arena *arena, void *memory);
void arena_release(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* An object that lives in its own member `arena`, so that releasing that frees all of it. */
#define arena_new_owner(type, ...)                         \
    __extension__({                                        \
        struct arena own_ = {0};                           \
        __typeof__(type) *owner_ = arena_new(&own_, type); \
        *owner_ = (type){.arena = own_, __VA_ARGS__};      \
        owner_;                                            \
    })

/* Copies NULL to NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
PRINTF(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
PRINTF(2, 0) char *arena_vprintf(struct arena *arena, const char *format, va_list args);

/* A growable array that stays in one arena. Pushing moves the elements. */
#define VEC(type)        \
    struct {             \
        type *at;        \
        size_t len, cap; \
    }

/* A constant array, which vec_each() also takes. LIST_OF() initialises one from a C array. */
#define LIST(type)      \
    struct {            \
        const type *at; \
        size_t len;     \
    }
#define LIST_OF(array)         \
    {                          \
        array, COUNT_OF(array) \
    }

__attribute__((returns_nonnull)) void *vec_reserve(struct arena *arena, void *elements, size_t len,
                                                   size_t *cap, size_t size);
void vec_qsort(void *elements, size_t len, size_t size, int (*compare)(const void *, const void *));

/* Appends a value, or a braced initializer, and yields a pointer to the new element. */
#define vec_push(arena, vec, ...)                                                      \
    __extension__({                                                                    \
        __typeof__(vec) vec_ = (vec);                                                  \
        __typeof__(*vec_->at) item_ = __VA_ARGS__;                                     \
        vec_->at = vec_reserve(arena, vec_->at, vec_->len, &vec_->cap, sizeof(item_)); \
        vec_->at[vec_->len] = item_;                                                   \
        &vec_->at[vec_->len++];                                                        \
    })

#define vec_each(item, vec)                                                                   \
    for (__typeof__(*(vec)->at) *item = (vec)->at; (item) && (item) < (vec)->at + (vec)->len; \
         (item)++)

#define vec_sort(vec, compare) vec_qsort((vec)->at, (vec)->len, sizeof(*(vec)->at), compare)

/* The sign of a - b, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef VEC(uint64_t) u64_vec;
typedef VEC(const char *) string_vec;

bool u64_vec_has(const u64_vec *vec, uint64_t value);
/* Appends the value unless it is there already, and says whether it did. */
bool u64_vec_add(struct arena *arena, u64_vec *vec, uint64_t value);
