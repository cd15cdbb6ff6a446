/* What --alloc knows of Boehm's collector. bpf/runtimes/boehm.h has its size classes. */
#include "gctrace/runtimes/allocators.h"
#include "runtimes/runtime.h"

#define TABLES "GC_arrays" /* among them that of the size classes */

static const struct routine routines[] = {
    {"allocate_boehm", MODE_ALLOC, GCT_ALLOCATE_BOEHM, .variable = TABLES},
    {"allocate_boehm_uncollectable", MODE_ALLOC, GCT_ALLOCATE_BOEHM_UNCOLLECTABLE,
     .variable = TABLES},
    {"boehm_refilled", MODE_ALLOC, GCT_BOEHM_REFILLED, .variable = TABLES}};
static const char *const functions[] = {"GC_", "libgc.so", "libgccpp.so"};

const struct runtime boehm_runtime = {
    .name = "boehm", .routines = LIST_OF(routines), .own_functions = LIST_OF(functions)};
