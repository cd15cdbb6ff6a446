/*
 * Reads one process's frames, types and heap through the members of its runtime. It keeps what the
 * runtime has learnt of its layouts, and the frames of the code that it has met.
 */
#pragma once

#include "base/memo.h"
#include "gctrace/maps.h"
#include "proc/remote.h"
#include "runtimes/runtime.h"

#define JIT_MAX_FRAMES 128
#define JIT_MAX_NAME 512 /* a longer name or path is cut */
#define UNKNOWN_FRAME "[unknown]"
#define TRUNCATED_FRAME "[truncated]"

struct runtime_reader {
    struct arena arena;
    struct process owner;
    struct runtime_process process;
    struct remote remote;
    const _Atomic bool *give_up; /* for sample_heap() to test; never NULL */

    void *layout;         /* NULL until it has been learnt */
    struct error failure; /* why it has not */
    uint64_t refreshed_at, next_try, tries;
    /* Set by learn(). */
    struct gct_layout told;
    bool counts_by_gauges; /* it has no count of bytes, but the heap's sizes give an exact one */
    const char *hidden_by; /* why some allocations may pass no probe; or NULL */

    bool is_gone; /* the program has ended, so what is remembered stays true */
    struct arena code_arena;
    struct memo code;
    size_t code_count;
};

/* Never NULL. For a runtime without learn() it never becomes ready. */
struct runtime_reader *reader_new(const struct process *owner, struct runtime_process process);
void reader_free(struct runtime_reader *reader);
/* Call before reading, to see the process as of that time or later. True if it is ready. */
bool reader_refresh(struct runtime_reader *reader, uint64_t time);
/* The same, and it tells the target's BPF programs what it has learnt. */
bool reader_refresh_for(struct runtime_reader *reader, uint64_t time, struct gct_target *target);

#define CODE_KEYS 3
#define CODE_STAMPS 4

/* What one place in a JIT's code stands for, as long as some words of the process stay the same. */
struct known_code {
    uint64_t key[CODE_KEYS];
    frame_vec frames; /* inlined ones first */
    uint64_t frame_size;
    struct {
        uint64_t address, word;
    } stamps[CODE_STAMPS]; /* up to the first without an address */
    uint64_t checked_in;   /* the remote's generation */
};

/* Reads a word, and makes it a stamp of the code if that has room. */
uint64_t reader_stamp(struct runtime_reader *reader, struct known_code *code, uint64_t address);
/* NULL unless code with the key is known and unchanged. The result lasts until a refresh. */
const struct known_code *reader_recall(struct runtime_reader *reader, const uint64_t *key);
/* Keeps a copy, and returns that. */
const struct known_code *reader_remember(struct runtime_reader *reader,
                                         const struct known_code *code);
