/* libdw allocates whatever a call frame program asks for, so programs are looked at first. */
#pragma once

#include "binary/elf/elffile.h"

/* Whether the instructions are known ones, and within the limits on registers, nesting and size. */
bool cfi_is_modest(struct bytes program);
/* Takes a block that starts with its length off the front. */
bool cfi_skip_block(struct bytes *bytes);
