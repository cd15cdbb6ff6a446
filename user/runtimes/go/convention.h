/* The registers that carry a call in Go. Each folder of arch/ beside this file defines them. */
#pragma once

#include "arch/arch.h"

extern const struct convention go_convention;
