#include "metrics/exposition.h"

#include <string.h>

#define PIECE_BYTES 60000

void encoder_next(struct encoder *encoder, struct buffer *out)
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
    buffer_add(out, exposition->ending, strlen(exposition->ending));
    encoder->done = true;
}
