/* --alloc: reads the routine's events, and hands each to the lines of its process. */
#include <bpf/libbpf.h>
#include <errno.h>

#include "binary/elf/symbols.h"
#include "trace/alloc_lines.h"
#include "trace/mode.h"

#include "kernel/skeleton.h"
#include "trace/feed.h"

#include <alloc.skel.h>

/* The routine wakes us for a full batch. This picks up the rest. */
#define DRAIN_NS 50000000

struct allocations {
    struct arena arena;
    struct mode_host host;
    struct alloc_bpf *skeleton;
    struct feed feed; /* of struct alloc_lines */
};

static const char *const routine_names[GCT_ALLOC_ROUTINES] = {
    [GCT_ALLOCATE] = "allocate",
    [GCT_ALLOCATE_D_BIN] = "allocate_d_bin",
    [GCT_ALLOCATE_BOEHM] = "allocate_boehm",
    [GCT_ALLOCATE_BOEHM_UNCOLLECTABLE] = "allocate_boehm_uncollectable",
    [GCT_BOEHM_REFILLED] = "boehm_refilled",
    [GCT_GROW] = "grow",
};

static int on_event(void *context, void *data, size_t size)
{
    const struct gct_alloc_event *event = data;
    struct alloc_lines *lines = size >= sizeof(*event) ? feed_find(context, event->serial) : NULL;
    if (lines)
        alloc_lines_add(lines, event);
    return 0;
}

static void close_mode(void *state)
{
    struct allocations *mode = state;
    feed_close(&mode->feed);
    alloc_bpf__destroy(mode->skeleton);
    arena_release(&mode->arena);
}

static int start(struct allocations *mode, struct error *error)
{
    const struct mode_host *host = &mode->host;
    struct alloc_bpf *skeleton = mode->skeleton = alloc_bpf__open();
    if (!skeleton)
        return fail_errno(error, errno, "cannot open the BPF program of --alloc");
    for (size_t i = 0; i < GCT_ALLOC_ROUTINES; i++)
        skeleton->rodata->labels[i] = labels_add(&host->planner->labels, routine_names[i]);
    bpf_map__set_max_entries(skeleton->maps.boehm_sizes, host->engine->limits.targets);
    if (engine_load_mode(host->engine, skeleton->obj, GCT_ROUTINE_ALLOC, error) < 0)
        return -1;
    return feed_open(&mode->feed, host->loop, bpf_map__fd(skeleton->maps.events), DRAIN_NS,
                     on_event, &mode->feed, error);
}

static void *open_mode(const struct mode_host *host, struct error *error)
{
    struct allocations *mode = arena_new_owner(struct allocations, .host = *host);
    if (start(mode, error) == 0)
        return mode;
    close_mode(mode);
    return NULL;
}

/* The link-time address of the tables of Boehm's collector, or 0 if no probed file has them. */
static uint64_t find_boehm_arrays(const struct survey *survey)
{
    uint64_t address = 0;
    vec_each(use, &survey->uses) {
        if (!(use->plan->modes >> MODE_ALLOC & 1))
            continue;
        struct arena scratch = {0};
        struct symbols symbols = {.arena = &scratch};
        symbols_add(&symbols, use->module->file, ".dynsym");
        symbols_add(&symbols, use->module->file, ".symtab");
        symbol_vec found = symbols_find(&scratch, &symbols, "GC_arrays");
        if (found.len)
            address = found.at->address;
        arena_release(&scratch);
    }
    return address;
}

/* Reading DWARF at the first event would leave the ring buffer to overflow meanwhile. */
static void read_ahead(struct unwinder *unwinder, const struct survey *survey)
{
    vec_each(mapping, &survey->seen)
        if (mapping->is_executable)
            unwinder_resolve(unwinder, mapping->start);
    vec_each(use, &survey->uses)
        unwinder_resolve(unwinder, use->mapping.start);
}

static int begin(void *state, const struct target *target, const struct process *process,
                 struct error *error)
{
    struct allocations *mode = state;
    if (!survey_has_mode(&target->survey, MODE_ALLOC)) {
        error_set(error, 0, "no allocation site is known in this process");
        return advise(error, "--alloc covers D programs that have druntime's symbols, and Boehm's "
                             "collector; `gctrace list --alloc` shows what was looked for");
    }
    uint32_t slot = (uint32_t)(target->shared - target->engine->targets);
    struct gct_boehm_sizes sizes = {.arrays = find_boehm_arrays(&target->survey)};
    if (bpf_map__update_elem(mode->skeleton->maps.boehm_sizes, &slot, sizeof(slot), &sizes,
                             sizeof(sizes), BPF_ANY) < 0)
        return fail_errno(error, errno, "cannot set up the BPF program");
    struct unwinder *unwinder =
        unwinder_new(process, &mode->host.planner->debug_directories, error);
    if (!unwinder)
        return -1;
    read_ahead(unwinder, &target->survey);
    feed_add(&mode->feed, target, alloc_lines_new(unwinder));
    return 0;
}

static void collect(void *state, const struct target *target, struct arena *arena,
                    struct process_stats *stats)
{
    alloc_lines_collect(feed_catch_up(&((struct allocations *)state)->feed, target), arena, stats);
}

static void forget(void *state, const struct target *target)
{
    alloc_lines_free(feed_remove(&((struct allocations *)state)->feed, target));
}

const struct mode allocations_mode = {.id = MODE_ALLOC,
                                      .open = open_mode,
                                      .close = close_mode,
                                      .begin = begin,
                                      .collect = collect,
                                      .forget = forget};
