/* What --alloc knows of D. */
#pragma once

#include "runtimes/allocators.h"

extern const struct own_code d_own_code;
