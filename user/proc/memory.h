/* A handle on a target's memory. All that gctrace reads or writes there from outside uses it. */
#pragma once

#include "proc/process.h"

/* It belongs to the program that was running when it was opened: after an exec, every use fails. */
struct memory {
    int fd; /* -1 if it could not be opened, and then every use fails too */
};

/* If writing is asked for and not allowed, the handle can still read. */
struct memory memory_open(const struct process *process, bool for_writing);
void memory_close(struct memory *memory);

/* Whether the program has exited, or has been replaced by an exec. */
bool memory_is_gone(struct memory memory);

/* Stops at the first page that is not mapped, and returns the number of bytes read. */
size_t memory_read_some(struct memory memory, uint64_t address, void *to, size_t size);
bool memory_read(struct memory memory, uint64_t address, void *to, size_t size);
bool memory_write(struct memory memory, uint64_t address, const void *from, size_t size);
