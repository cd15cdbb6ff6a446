#include "runtimes/allocators.h"

#include <string.h>

#include "base/text.h"
#include "gctrace/runtimes/allocators.h"
#include "runtimes/boehm/allocator.h"
#include "runtimes/d/allocator.h"

#include "base/skeleton.h"

#include <alloc.skel.h>

static const char *const names[GCT_ALLOC_ROUTINES] = {
    [GCT_ALLOCATE] = "allocate",
    [GCT_ALLOCATE_D_BIN] = "allocate_d_bin",
    [GCT_ALLOCATE_BOEHM] = "allocate_boehm",
    [GCT_ALLOCATE_BOEHM_UNCOLLECTABLE] = "allocate_boehm_uncollectable",
    [GCT_BOEHM_REFILLED] = "boehm_refilled",
    [GCT_GROW] = "grow",
};

const struct routines allocator_routines = {
    .object = alloc_bpf__elf_bytes,
    .names = names,
    .count = COUNT_OF(names),
    .absent = "no allocation site is known in this process: --alloc covers D programs that have "
              "druntime's symbols, and Boehm's collector; `gctrace list --alloc` shows what was "
              "looked for",
    .examine = boehm_find_arrays,
};

static bool owns(const struct own_code *code, const char *function, const char *file)
{
    for (const char *const *start = code->functions; *start; start++)
        if (text_starts(function, *start))
            return true;
    for (const char *const *folder = code->folders; file && *folder; folder++)
        if (strstr(file, *folder))
            return true;
    return false;
}

bool allocators_own(const char *function, const char *file)
{
    static const char *const none[] = {NULL};
    static const char *const system_folders[] = {"/usr/include/", "/usr/lib/", NULL};
    static const struct own_code system_code = {none, system_folders};
    return owns(&system_code, function, file) || owns(&d_own_code, function, file) ||
           owns(&boehm_own_code, function, file);
}
