/* Compression, by ISA-L: with zlib it would be half of all that an agent does. */
#pragma once

#include <stdio.h>

#include "base/arena.h"

/* One gzip member, made a piece at a time. It lives in the arena. */
struct gzip *gzip_new(struct arena *arena);
/* Once the last piece is used up. The bytes must stay in place until these are too. */
void gzip_feed(struct gzip *gzip, const void *bytes, size_t size, bool last);
bool gzip_is_hungry(const struct gzip *gzip);
/* Returns how much it wrote, which can be nothing while it is hungry. */
size_t gzip_read(struct gzip *gzip, void *buffer, size_t size);
bool gzip_has_ended(const struct gzip *gzip);

/* All at once. Write errors stay in the stream. */
void gzip_write(FILE *out, const void *bytes, size_t size);
