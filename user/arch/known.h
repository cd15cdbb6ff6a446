/* Each architecture by name, for code in the folders named arch. */
#pragma once

#include "arch/arch.h"

extern const struct arch x86_arch, arm64_arch;
