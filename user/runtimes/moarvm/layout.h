/* Whether a MoarVM lays its objects out as gctrace/runtimes/moarvm.h says. */
#pragma once

#include "binary/elf/elffile.h"

/*
 * Looks in the VM's own code for a use of each offset and flag, which needs no debug information.
 * The error names the first one that it does not find.
 */
int moarvm_check_layout(struct elf_file *file, struct error *error);
