#include "runtimes/d/allocator.h"

static const char *const functions[] = {
    "core.",       "std.",      "rt.",        "rt_init",   "rt_term",   "gcc.",      "object.",
    "_d_",         "_aa",       "gc_malloc",  "gc_calloc", "gc_qalloc", "gc_extend", "gc_realloc",
    "libdruntime", "libphobos", "libgphobos", "_DT",       "_D4core",   "_D3std",    NULL};
static const char *const folders[] = {"/include/d/", "/libphobos/", "/druntime/", NULL};

const struct own_code d_own_code = {functions, folders};
