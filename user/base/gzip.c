#include "base/gzip.h"

#include <sys/param.h>

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

struct gzip {
    struct isal_zstream stream;
    uint8_t memory[ISAL_DEF_LVL1_SMALL];
    size_t beyond; /* input that the stream's 32-bit count has no room for yet */
    bool last;
};

struct gzip *gzip_new(struct arena *arena)
{
    struct gzip *gzip = arena_new(arena, struct gzip);
    isal_deflate_init(&gzip->stream);
    gzip->stream.gzip_flag = IGZIP_GZIP;
    gzip->stream.level = 1;
    gzip->stream.level_buf = gzip->memory;
    gzip->stream.level_buf_size = sizeof(gzip->memory);
    return gzip;
}

void gzip_feed(struct gzip *gzip, const void *bytes, size_t size, bool last)
{
    gzip->stream.next_in = (uint8_t *)bytes;
    gzip->beyond = size;
    gzip->last = last;
}

bool gzip_is_hungry(const struct gzip *gzip)
{
    return !gzip->stream.avail_in && !gzip->beyond && !gzip->last;
}

size_t gzip_read(struct gzip *gzip, void *buffer, size_t size)
{
    struct isal_zstream *stream = &gzip->stream;
    if (!stream->avail_in) {
        stream->avail_in = (uint32_t)MIN(gzip->beyond, INT32_MAX);
        gzip->beyond -= stream->avail_in;
    }
    stream->end_of_stream = gzip->last && !gzip->beyond;
    stream->next_out = buffer;
    stream->avail_out = (uint32_t)MIN(size, INT32_MAX);
    /* ISA-L fails only on invalid settings, which would be a bug here. */
    if (isal_deflate(stream) != COMP_OK)
        abort();
    return (size_t)(stream->next_out - (uint8_t *)buffer);
}

bool gzip_has_ended(const struct gzip *gzip)
{
    return gzip->stream.internal_state.state == ZSTATE_END;
}

void gzip_write(FILE *out, const void *bytes, size_t size)
{
    struct arena arena = {0};
    struct gzip *gzip = gzip_new(&arena);
    gzip_feed(gzip, bytes, size, true);
    for (char chunk[16384]; !gzip_has_ended(gzip);)
        fwrite(chunk, 1, gzip_read(gzip, chunk, sizeof(chunk)), out);
    arena_release(&arena);
}
