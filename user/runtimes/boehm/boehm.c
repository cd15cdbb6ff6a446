/* What --alloc knows of Boehm's collector. bpf/runtimes/boehm.h has its size classes. */
#include "gctrace/runtimes/allocators.h"
#include "runtimes/reader.h"

#define TABLES "GC_arrays" /* among them that of the size classes */
#define TOTAL "GC_get_total_bytes"
#define OTHER_PART "the other part of the total"

static const struct routine routines[] = {
    {"allocate_boehm", MODE_ALLOC, GCT_ALLOCATE_BOEHM, TABLES, .gate = GCT_SMALL_GATE},
    {"allocate_boehm_uncollectable", MODE_ALLOC, GCT_ALLOCATE_BOEHM_UNCOLLECTABLE, TABLES,
     .gate = GCT_SMALL_GATE},
    {"allocate_boehm_large", MODE_ALLOC, GCT_ALLOCATE_BOEHM_LARGE, TABLES, .gate = GCT_LARGE_GATE},
    {"boehm_refilled", MODE_ALLOC, GCT_BOEHM_REFILLED, TABLES, .gate = GCT_SMALL_GATE}};
static const char *const functions[] = {"GC_", "libgc.so", "libgccpp.so"};
/* The bytes before the last collection, and those since. */
static const struct variable_locator variables[] = {
    {TOTAL, .way = VARIABLE_TESTED}, {TOTAL, VARIABLE_READ_BEFORE, .name = OTHER_PART}};

static void *learn(struct runtime_reader *reader, struct error *error)
{
    (void)error;
    return reader;
}

/* A collection moves bytes from one part to the other, so a reading must hold still. */
static bool read_allocated(struct runtime_reader *reader, uint64_t *bytes)
{
    const struct runtime_process *process = &reader->process;
    uint64_t first, other, again, other_again;
    if (!runtime_read(process, TOTAL, &first) || !runtime_read(process, OTHER_PART, &other) ||
        !runtime_read(process, TOTAL, &again) || !runtime_read(process, OTHER_PART, &other_again))
        return false;
    *bytes = first + other;
    return again >= first && other_again >= other && (again == first || other_again == other);
}

const struct runtime boehm_runtime = {.name = "boehm",
                                      .routines = LIST_OF(routines),
                                      .own_functions = LIST_OF(functions),
                                      .layout_variables = LIST_OF(variables),
                                      .learn = learn,
                                      .read_allocated = read_allocated};
