/*
 * Reading a mapped file beyond its end raises SIGBUS, and a target's owner can shorten its files at
 * any time. While a mapping is guarded, the part that was lost reads as zeros instead.
 * All guarded mappings must be used by one thread.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct truncation_guard {
    struct truncation_guard *next;
    const void *start;
    size_t size;
    volatile bool tripped;
};

/* Until it is told its range, the guard answers for any address: libelf reads as it maps. */
void truncation_guard_begin(struct truncation_guard *guard);
void truncation_guard_cover(struct truncation_guard *guard, const void *start, size_t size);
/* Accepts a guard that never began. */
void truncation_guard_end(struct truncation_guard *guard);
