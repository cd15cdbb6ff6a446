/* What --alloc knows of D. bpf/runtimes/d.h has its size classes. */
#include "gctrace/runtimes/allocators.h"
#include "runtimes/reader.h"

#define ALLOCATED "conservative.gc.bytesAllocated"

static const struct routine routines[] = {
    {"allocate_d_bin", MODE_ALLOC, GCT_ALLOCATE_D_BIN, .gate = GCT_SMALL_GATE}};
static const struct variable_locator variables[] = {{ALLOCATED, .way = VARIABLE_THREAD_LOCAL}};
static const char *const functions[] = {
    "core.",       "std.",      "rt.",        "rt_init",   "rt_term",   "gcc.",      "object.",
    "_d_",         "_aa",       "gc_malloc",  "gc_calloc", "gc_qalloc", "gc_extend", "gc_realloc",
    "libdruntime", "libphobos", "libgphobos", "_DT",       "_D4core",   "_D3std"};
static const char *const folders[] = {"/include/d/", "/libphobos/", "/druntime/"};

static void *learn(struct runtime_reader *reader, struct error *error)
{
    const struct variable *allocated = variable_find(reader->process.variables, ALLOCATED);
    (void)error;
    reader->told.allocator[GCT_D_ALLOCATED] = allocated ? (uint64_t)allocated->offsets[0] + 1 : 0;
    return reader;
}

const struct runtime d_runtime = {.name = "d",
                                  .routines = LIST_OF(routines),
                                  .own_functions = LIST_OF(functions),
                                  .own_folders = LIST_OF(folders),
                                  .layout_variables = LIST_OF(variables),
                                  .learn = learn};
