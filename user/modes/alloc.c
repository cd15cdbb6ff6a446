/* --alloc: reads the routine's events, and hands each to the lines of its process. */
#include "base/units.h"
#include "modes/alloc_lines.h"
#include "modes/mode.h"

#include "base/skeleton.h"
#include <alloc.skel.h>

/* The routine wakes us for a full batch. This picks up the rest. */
#define DRAIN_NS (50 * NS_PER_MS)

static int open_ring(const struct mode_run *run)
{
    return mode_map(run, "events");
}

static void on_event(void *lines, const void *event, size_t size)
{
    (void)size;
    alloc_lines_add(lines, event);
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
    return alloc_lines_new(unwinder);
}

static void collect(void *lines, struct arena *arena, struct process_stats *stats)
{
    alloc_lines_collect(lines, arena, stats);
}

static void end(void *lines)
{
    alloc_lines_free(lines);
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
