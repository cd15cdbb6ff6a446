/*
 * Unwinding takes longer than allocating, so each result is remembered with the words of the stack
 * that led to it: the return addresses up to the user's frame. A stack with the same words in the
 * same places belongs to the same line.
 */
#include "modes/alloc_lines.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "unwind/unwinder.h"

#define MAX_FRAMES 64
#define MAX_KNOWN 65536

struct line {
    const struct source_frame *frame;
    struct alloc_total total;
};

/* A cache of unwound stacks, as a tree. Each node tests one word, and the leaves have rows. */
struct match {
    size_t slot;
    uint64_t word;
    struct line *row; /* if the matches down to this one are enough */
    struct match *deeper, *other;
};

struct alloc_lines {
    struct arena arena;
    struct alloc_estimate *estimate;
    struct unwinder *unwinder;
    VEC(struct line *) rows;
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
            if (runtimes_own(frame))
                continue;
            if (frame->file)
                return frame;
            if (owner == &runtime)
                owner = frame;
        }
    }
    return owner;
}

static struct line *row_of(struct alloc_lines *lines, const struct source_frame *frame)
{
    vec_each(row, &lines->rows)
        if ((*row)->frame->line == frame->line && text_equal((*row)->frame->file, frame->file) &&
            text_equal((*row)->frame->function, frame->function))
            return *row;
    struct line *row = arena_new(&lines->arena, struct line);
    row->frame = frame;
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
static struct line *recall(const struct match *match, const struct gct_alloc_event *event)
{
    struct line *row = NULL;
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
                     const uint64_t *addresses, size_t count, struct line *row)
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

static struct line *unwind(struct alloc_lines *lines, const struct gct_alloc_event *event)
{
    struct captured thread = {
        .pc = event->pc, .stack = (const uint8_t *)event->stack, .stack_size = event->stack_size};
    memcpy(thread.regs, event->regs, sizeof(thread.regs));
    uint64_t addresses[MAX_FRAMES];
    size_t used;
    size_t count = unwinder_walk(lines->unwinder, &thread, addresses, MAX_FRAMES).depth;
    struct line *row = row_of(lines, find_owner(lines->unwinder, addresses, count, &used));
    /* If unwinding failed at the first frame, the pc alone must not decide later stacks' row. */
    if (used > 1 || row->frame->file)
        remember(lines, event, addresses, used, row);
    return row;
}

void alloc_lines_take(struct alloc_lines *lines, const struct gct_alloc_event *event)
{
    struct line *row = recall(lines->matches, event) ?: unwind(lines, event);
    alloc_estimate_add(lines->estimate, &row->total, event->gate,
                       (struct alloc_amounts){!event->grown, (double)event->requested,
                                              (double)event->taken, (double)event->grown});
}

struct alloc_lines *alloc_lines_new(const struct mode_start *start, struct alloc_estimate *estimate,
                                    struct error *error)
{
    struct unwinder *unwinder =
        unwinder_new(start->process, &start->run->host->planner->debug_directories, error);
    if (!unwinder)
        return NULL;
    /* Reading DWARF at the first event would leave the ring buffer to overflow meanwhile. */
    vec_each(address, &start->main_files)
        unwinder_resolve(unwinder, *address);
    return arena_new_owner(struct alloc_lines, .estimate = estimate, .unwinder = unwinder);
}

void alloc_lines_collect(const struct alloc_lines *lines, struct arena *arena,
                         struct process_stats *stats)
{
    vec_each(each, &lines->rows) {
        const struct line *line = *each;
        const struct alloc_amounts *sum = &line->total.sum;
        bool is_estimated = alloc_estimate_covers(lines->estimate, &line->total);
        vec_push(arena, &stats->modes.allocations,
                 {arena_strdup(arena, line->frame->file), line->frame->line,
                  arena_strdup(arena, line->frame->function), (uint64_t)round(sum->count),
                  (uint64_t)sum->requested, (uint64_t)sum->taken, (uint64_t)sum->grown,
                  is_estimated, .samples = is_estimated ? line->total.records : 0});
    }
    unwinder_report(lines->unwinder, "--alloc", arena, stats);
}

void alloc_lines_free(struct alloc_lines *lines)
{
    if (!lines)
        return;
    unwinder_free(lines->unwinder);
    arena_release(&lines->match_arena);
    arena_release(&lines->arena);
}
