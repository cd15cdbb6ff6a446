/* The code that the kernel maps into every process, as for reading the clock. It has no file. */
#pragma once

#include "proc/mappings.h"

/* False if the process has none. The mapping has no inode. */
bool vdso_find(const struct process *process, struct mapping *mapping);
/* A file with gctrace's own copy, which is the same in every 64-bit process; or -1. */
int vdso_open(void);
