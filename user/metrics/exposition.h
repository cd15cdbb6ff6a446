/* Prometheus's wire formats. They encode one series at a time, so no scrape is whole in memory. */
#pragma once

#include "metrics/metrics.h"

/* Zeroed, it is empty. */
struct bytes {
    struct arena arena;
    char *at;
    size_t len, cap;
};

/* Makes room for so many more, which moves the others, and returns where they go. */
__attribute__((returns_nonnull)) char *bytes_reserve(struct bytes *bytes, size_t more);
void bytes_add(struct bytes *bytes, const void *more, size_t size);
void bytes_release(struct bytes *bytes);

struct exposition {
    const char *content_type;
    void (*begin_family)(struct bytes *out, const struct family *family);
    void (*add_series)(struct bytes *out, const struct family *family, const struct series *series);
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

/* Replaces the bytes with the next few tens of kilobytes. The last call sets `done`. */
void encoder_next(struct encoder *encoder, struct bytes *out);
