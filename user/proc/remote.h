/*
 * Many small reads of a target's memory, through a cache, with a limit on the work. A read that
 * fails gives zeros and sets `failed`, so a reader can follow a chain of pointers and check once.
 */
#pragma once

#include "proc/memory.h"

struct remote {
    struct memory memory;
    struct remote_line *lines;
    uint64_t generation; /* of what is cached */
    size_t reads_left;
    bool failed;
};

/* The memory stays the caller's. */
struct remote remote_new(struct arena *arena, struct memory memory);
/* Reads from now on see what the process has changed. */
void remote_forget(struct remote *remote);
/* Starts a job that may read so many times, counting each KiB of a long read. */
void remote_allow(struct remote *remote, size_t reads);

bool remote_read(struct remote *remote, uint64_t address, void *to, size_t size);
/* An unsigned number of up to 8 bytes. */
uint64_t remote_number(struct remote *remote, uint64_t address, size_t size);
uint64_t remote_word(struct remote *remote, uint64_t address);
int32_t remote_int(struct remote *remote, uint64_t address);
/* Up to `most` bytes, or to a zero. */
char *remote_text(struct arena *arena, struct remote *remote, uint64_t address, size_t most);
