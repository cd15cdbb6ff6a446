/* What one mapped file says about its code. Addresses are link-time ones. */
#pragma once

#include "binary/elf/debug_search.h"
#include "model/snapshot.h"
#include "unwind/rule.h"

struct image;

/*
 * Takes over the descriptor. The path and the search must last as long as the sandbox. A file that
 * is not ELF gives an image without names and rules.
 */
struct image *image_open(int fd, const char *path, const struct debug_search *search);

/* What to add to an offset in this mapped stretch of the file to get its address. */
uint64_t image_shift(const struct image *image, uint64_t offset, uint64_t size);
struct frame_rule image_rule(struct image *image, uint64_t address);
const char *image_function(struct image *image, struct arena *arena, uint64_t address);
/* Inlined ones first, and always at least one. The strings last as long as image and arena. */
frame_vec image_frames(struct image *image, struct arena *arena, uint64_t address);
/* The type that the call around the address allocates, or NULL. */
const char *image_allocated_type(struct image *image, struct arena *arena, uint64_t address);
