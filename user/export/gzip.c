#include "export/gzip.h"

#include <sys/param.h>

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WRAPPER 16

void gzip_write(FILE *out, const void *bytes, size_t size)
{
    z_stream stream = {.next_in = bytes};
    /* This fails only when memory runs out. */
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                     MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    for (int status = Z_OK; status == Z_OK;) {
        unsigned char chunk[16384];
        size_t left = size - stream.total_in;
        stream.avail_in = (uInt)MIN(left, UINT_MAX);
        stream.next_out = chunk;
        stream.avail_out = sizeof(chunk);
        status = deflate(&stream, left == stream.avail_in ? Z_FINISH : Z_NO_FLUSH);
        fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
    }
    deflateEnd(&stream);
}
