/*
 * --alloc: adds up a process's allocations by the line of the user's own source that made them.
 *
 * Unwinding takes longer than allocating, so each result is remembered with the words of the stack
 * that led to it: the return addresses up to the user's frame. A stack with the same words in the
 * same places belongs to the same line.
 */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "gctrace/modes/alloc.h"
#include "modes/mode.h"
#include "unwind/unwinder.h"

#include "base/skeleton.h"
#include <alloc.skel.h>

/* The routine wakes us for a full batch. This picks up the rest. */
#define DRAIN_NS (50 * NS_PER_MS)
#define MAX_FRAMES 64
#define MAX_KNOWN 65536

/* A cache of unwound stacks, as a tree. Each node tests one word, and the leaves have rows. */
struct match {
    size_t slot;
    uint64_t word;
    struct allocation *row; /* if the matches down to this one are enough */
    struct match *deeper, *other;
};

struct alloc_lines {
    struct arena arena;
    struct unwinder *unwinder;
    VEC(struct allocation *) rows;
    struct arena match_arena;
    struct match *matches;
    size_t match_count;
};

/* The slot of the match that is the program counter. */
#define PC_SLOT SIZE_MAX

static bool starts_thread(const char *function)
{
    return text_starts(function, "__libc_start") || text_equal(function, "start_thread");
}

/*
 * The innermost frame in the user's source or, without one, the first function outside the runtime.
 * *used is how many of the addresses it took to decide.
 */
static const struct source_frame *find_owner(struct unwinder *unwinder, const uint64_t *addresses,
                                             size_t count, size_t *used)
{
    static const struct source_frame runtime = {.function = "(runtime)"};
    const struct source_frame *owner = &runtime;
    for (*used = 0; *used < count;) {
        uint64_t address = addresses[(*used)++];
        /* By name alone: the ring buffer would overflow while libc's DWARF is read. */
        if (starts_thread(unwinder_function(unwinder, address)))
            break;
        const frame_vec *frames = unwinder_resolve(unwinder, address);
        vec_each(frame, frames) {
            if (runtimes_own(frame->function, frame->file))
                continue;
            if (frame->file)
                return frame;
            if (owner == &runtime)
                owner = frame;
        }
    }
    return owner;
}

static struct allocation *row_of(struct alloc_lines *lines, const struct source_frame *frame)
{
    vec_each(row, &lines->rows)
        if ((*row)->line == frame->line && text_equal((*row)->file, frame->file) &&
            text_equal((*row)->function, frame->function))
            return *row;
    struct allocation *row = arena_new(&lines->arena, struct allocation);
    *row =
        (struct allocation){.file = frame->file, .line = frame->line, .function = frame->function};
    return *vec_push(&lines->arena, &lines->rows, row);
}

static bool fits(const struct match *match, const struct gct_alloc_event *event)
{
    if (match->slot == PC_SLOT)
        return match->word == event->pc;
    return match->slot < event->stack_size / sizeof(uint64_t) &&
           match->word == event->stack[match->slot];
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the stack has words */
static struct allocation *recall(const struct match *match, const struct gct_alloc_event *event)
{
    struct allocation *row = NULL;
    for (; match && !row; match = match->other)
        if (fits(match, event))
            row = match->row ? match->row : recall(match->deeper, event);
    return row;
}

static struct match *add_match(struct alloc_lines *lines, struct match **level, size_t slot,
                               uint64_t word)
{
    for (struct match *match = *level; match; match = match->other)
        if (match->slot == slot && match->word == word)
            return match;
    struct match *match = arena_new(&lines->match_arena, struct match);
    *match = (struct match){.slot = slot, .word = word, .other = *level};
    lines->match_count++;
    return *level = match;
}

/* A stale copy of a return address cannot be told from the live one, so every copy is a match. */
static void remember(struct alloc_lines *lines, const struct gct_alloc_event *event,
                     const uint64_t *addresses, size_t count, struct allocation *row)
{
    if (lines->match_count > MAX_KNOWN) {
        arena_release(&lines->match_arena);
        lines->matches = NULL;
        lines->match_count = 0;
    }
    struct match *match = add_match(lines, &lines->matches, PC_SLOT, event->pc);
    size_t after = 0;
    for (size_t frame = 1; frame < count; frame++) {
        const struct match *before = match;
        for (size_t slot = after; slot < event->stack_size / sizeof(uint64_t); slot++) {
            if (event->stack[slot] - 1 != addresses[frame])
                continue;
            if (match == before)
                after = slot + 1;
            match = add_match(lines, &match->deeper, slot, event->stack[slot]);
        }
        if (match == before)
            return;
    }
    match->row = row;
}

static struct allocation *unwind(struct alloc_lines *lines, const struct gct_alloc_event *event)
{
    struct captured thread = {
        .pc = event->pc, .stack = (const uint8_t *)event->stack, .stack_size = event->stack_size};
    memcpy(thread.regs, event->regs, sizeof(thread.regs));
    uint64_t addresses[MAX_FRAMES];
    size_t used;
    size_t count = unwinder_walk(lines->unwinder, &thread, addresses, MAX_FRAMES).depth;
    struct allocation *row = row_of(lines, find_owner(lines->unwinder, addresses, count, &used));
    /* If unwinding failed at the first frame, the pc alone must not decide later stacks' row. */
    if (used > 1 || row->file)
        remember(lines, event, addresses, used, row);
    return row;
}

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "events");
}

static void on_event(void *state, const void *record, size_t size)
{
    (void)size;
    struct alloc_lines *lines = state;
    const struct gct_alloc_event *event = record;
    struct allocation *row = recall(lines->matches, event);
    if (!row)
        row = unwind(lines, event);
    row->count += !event->grown;
    row->requested_bytes += event->requested;
    row->allocated_bytes += event->taken;
    row->grown_bytes += event->grown;
}

static void *begin(const struct mode_start *start, struct error *error)
{
    struct unwinder *unwinder =
        unwinder_new(start->process, &start->run->host->planner->debug_directories, error);
    if (!unwinder)
        return NULL;
    /* Reading DWARF at the first event would leave the ring buffer to overflow meanwhile. */
    vec_each(address, &start->main_files)
        unwinder_resolve(unwinder, *address);
    return arena_new_owner(struct alloc_lines, .unwinder = unwinder);
}

static int largest_first(const void *first, const void *second)
{
    const struct allocation *a = first, *b = second;
    return ORDER(b->allocated_bytes + b->grown_bytes, a->allocated_bytes + a->grown_bytes)
               ?: text_order(a->file, b->file) ?: ORDER(a->line, b->line);
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct alloc_lines *lines = state;
    vec_each(row, &lines->rows) {
        struct allocation *copy = vec_push(arena, &stats->modes.allocations, **row);
        copy->file = arena_strdup(arena, copy->file);
        copy->function = arena_strdup(arena, copy->function);
    }
    vec_sort(&stats->modes.allocations, largest_first);
    unwinder_report(lines->unwinder, "--alloc", arena, stats);
}

static void end(void *state)
{
    struct alloc_lines *lines = state;
    unwinder_free(lines->unwinder);
    arena_release(&lines->match_arena);
    arena_release(&lines->arena);
}

const struct mode alloc_mode = {
    .object = alloc_bpf__elf_bytes,
    .needs_loops = true,
    .absent = "no allocation site is known in this process: --alloc covers D programs that have "
              "druntime's symbols, and Boehm's collector; `gctrace list --alloc` shows what was "
              "looked for",
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_alloc_event),
             .serial_offset = offsetof(struct gct_alloc_event, serial),
             .period_ns = DRAIN_NS,
             .on_record = on_event},
    .begin = begin,
    .collect = collect,
    .end = end,
};
