/* The type that Go code allocates, from the description that it passes to the runtime. */
#pragma once

#include "binary/binary.h"

/* As traits' allocated_type(). */
const char *go_allocated_type(struct arena *arena, struct binary *binary, uint64_t address);
