#include "runtimes/typers.h"

#include "base/text.h"
#include "gctrace/runtimes/typers.h"
#include "runtimes/moarvm/layout.h"

#include "base/skeleton.h"

#include <types.skel.h>

static const char *const names[GCT_TYPE_ROUTINES] = {
    [GCT_MOAR_FREE_NURSERY] = "free_nursery_objects",
    [GCT_MOAR_FREE_OLD] = "free_old_object",
    [GCT_CPYTHON_GARBAGE] = "cyclic_garbage",
};

static int check(struct elf_file *file, const string_vec *labels, struct error *error)
{
    vec_each(label, labels)
        if (text_equal(*label, names[GCT_MOAR_FREE_NURSERY]) ||
            text_equal(*label, names[GCT_MOAR_FREE_OLD]))
            return moarvm_check_layout(file, error);
    return 0;
}

const struct routines type_routines = {
    .object = types_bpf__elf_bytes,
    .names = names,
    .count = COUNT_OF(names),
    .absent = "objects can be counted by type only in MoarVM, and in a CPython with the GIL whose "
              "delete_garbage is found",
    .check = check,
};
