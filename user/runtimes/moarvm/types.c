#include "runtimes/moarvm/types.h"

#include "gctrace/runtimes/moarvm.h"
#include "runtimes/moarvm/layout.h"

#include "base/skeleton.h"

#include <moarvm_types.skel.h>

static const char *const names[MOAR_ROUTINES] = {
    [MOAR_FREE_NURSERY] = "free_nursery_objects",
    [MOAR_FREE_OLD] = "free_old_object",
};

/* NOLINTNEXTLINE(readability-non-const-parameter): struct routines decides the type */
static int examine(struct elf_file *file, uint64_t *address, struct error *error)
{
    (void)address;
    return moarvm_check_layout(file, error);
}

const struct routines moarvm_type_routines = {
    .object = moarvm_types_bpf__elf_bytes,
    .names = names,
    .count = COUNT_OF(names),
    .absent = "only MoarVM's objects can be counted by type",
    .examine = examine,
};
