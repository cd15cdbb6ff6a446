/* The registers that carry a call in Go. */
#pragma once

#include "arch/arch.h"

const struct convention *go_convention(void);
