/* Compression by ISA-L. With zlib, compressing would be half of all the work of an agent. */
#pragma once

#include <stdio.h>

#include "base/arena.h"

/* One gzip member, made a piece at a time. It lives in the arena. */
struct gzip *gzip_new(struct arena *arena);
/* Call only while gzip_is_hungry(). The bytes must stay in place until all have been consumed. */
void gzip_feed(struct gzip *gzip, const void *bytes, size_t size, bool last);
bool gzip_is_hungry(const struct gzip *gzip);
/* Returns the number of bytes written to the buffer, which can be 0 while more input is needed. */
size_t gzip_read(struct gzip *gzip, void *buffer, size_t size);
bool gzip_has_ended(const struct gzip *gzip);

/* Compresses the bytes to `out` in one call. Check ferror(out) for write errors. */
void gzip_write(FILE *out, const void *bytes, size_t size);
