/* Prometheus's wire formats. They encode one series at a time, so no scrape is whole in memory. */
#pragma once

#include "metrics/buffer.h"
#include "metrics/metrics.h"

struct exposition {
    const char *content_type;
    void (*begin_family)(struct buffer *out, const struct family *family);
    void (*add_series)(struct buffer *out, const struct family *family,
                       const struct series *series);
    const char *ending;
};

extern const struct exposition exposition_text, exposition_openmetrics, exposition_protobuf;

/* Set the first two members, and zero the rest. */
struct encoder {
    const struct exposition *exposition;
    const family_vec *families;
    size_t family, series;
    bool done;
};

/* Replaces the buffer's bytes with the next few tens of kilobytes. The last call sets `done`. */
void encoder_next(struct encoder *encoder, struct buffer *out);
