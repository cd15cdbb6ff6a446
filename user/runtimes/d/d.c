/* What --alloc knows of D. bpf/runtimes/d.h has its size classes. */
#include "gctrace/runtimes/allocators.h"
#include "runtimes/runtime.h"

static const struct routine routines[] = {
    {"allocate_d_bin", MODE_ALLOC, .number = GCT_ALLOCATE_D_BIN}};
static const char *const functions[] = {
    "core.",       "std.",      "rt.",        "rt_init",   "rt_term",   "gcc.",      "object.",
    "_d_",         "_aa",       "gc_malloc",  "gc_calloc", "gc_qalloc", "gc_extend", "gc_realloc",
    "libdruntime", "libphobos", "libgphobos", "_DT",       "_D4core",   "_D3std"};
static const char *const folders[] = {"/include/d/", "/libphobos/", "/druntime/"};

const struct runtime d_runtime = {.name = "d",
                                  .routines = LIST_OF(routines),
                                  .own_functions = LIST_OF(functions),
                                  .own_folders = LIST_OF(folders)};
