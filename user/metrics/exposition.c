#include "metrics/exposition.h"

#include <string.h>

#define PIECE_BYTES 60000

char *bytes_reserve(struct bytes *bytes, size_t more)
{
    if (!bytes->at || more > bytes->cap - bytes->len) {
        bytes->cap = 2 * (bytes->len + more);
        char *larger = arena_alloc(&bytes->arena, bytes->cap, 1);
        if (bytes->at)
            memcpy(larger, bytes->at, bytes->len);
        arena_drop(&bytes->arena, bytes->at);
        bytes->at = larger;
    }
    return bytes->at + bytes->len;
}

void bytes_add(struct bytes *bytes, const void *more, size_t size)
{
    memcpy(bytes_reserve(bytes, size), more, size);
    bytes->len += size;
}

void bytes_release(struct bytes *bytes)
{
    arena_release(&bytes->arena);
    *bytes = (struct bytes){0};
}

void encoder_next(struct encoder *encoder, struct bytes *out)
{
    const struct exposition *exposition = encoder->exposition;
    out->len = 0;
    while (encoder->family < encoder->families->len) {
        if (out->len >= PIECE_BYTES)
            return;
        const struct family *family = &encoder->families->at[encoder->family];
        if (encoder->series == 0)
            exposition->begin_family(out, family);
        exposition->add_series(out, family, &family->series.at[encoder->series]);
        if (++encoder->series == family->series.len) {
            encoder->family++;
            encoder->series = 0;
        }
    }
    bytes_add(out, exposition->ending, strlen(exposition->ending));
    encoder->done = true;
}
