/* From a row of call frame information to a rule. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* The address is a link-time one. The CFI may be NULL. */
struct frame_rule rule_read(Dwarf_CFI *cfi, uint64_t address);
