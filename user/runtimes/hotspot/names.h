/* The names of HotSpot's classes and methods, as Java's source has them. */
#pragma once

#include "runtimes/hotspot/structs.h"

#define NO_BYTECODE UINT32_MAX

/* Such as "java.lang.String[]"; NULL if the address is no class. */
const char *hotspot_class_name(struct arena *arena, const struct hotspot *jvm, uint64_t class);
/* The frame at an offset in a method's bytecode. It has no function if the address is no method. */
struct source_frame hotspot_method_frame(struct arena *arena, const struct hotspot *jvm,
                                         uint64_t method, uint32_t offset);
/* Reads a number of HotSpot's packed form, and moves the address past it. */
uint32_t hotspot_take_number(const struct hotspot *jvm, uint64_t *address);
