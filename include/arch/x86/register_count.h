/* How many general registers x86-64 has. They are numbered as instructions encode them. */
#pragma once

#define GCT_GENERAL_REGS 16
#define GCT_REG_SLOTS 32 /* a power of two with room for them and the two that ops.h adds */
