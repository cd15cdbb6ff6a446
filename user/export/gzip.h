/* Compression, for the formats that call for it. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Writes one gzip member, the same for the same bytes. Write errors stay in the stream. */
void gzip_write(FILE *out, const void *bytes, size_t size);
