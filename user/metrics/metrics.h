/* A snapshot as metric families: what every metrics encoder starts from. */
#pragma once

#include "model/snapshot.h"

enum metric_type {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM,
};

struct label {
    const char *name;
    const char *value; /* as from text_printable(), and never empty */
};

#define MAX_LABELS 8 /* of one series */

struct series {
    const struct process_labels *process; /* NULL for one of the agent's own */
    struct {
        struct label *at; /* shared with other series */
        size_t len;
    } labels;
    double value;                      /* of a counter or gauge; times are in seconds */
    const struct histogram *histogram; /* of a histogram */
};

struct family {
    const char *name; /* as Prometheus spells it, with the unit and "_total" */
    const char *help;
    enum metric_type type;
    VEC(struct series) series; /* at least one, and no two with the same labels */
};

typedef VEC(struct family) family_vec;

/*
 * The result lives in the arena and points into the snapshot. Rows with the same labels, such as
 * those of a process before and after an exec, are added up; of a gauge, the later one counts.
 */
family_vec metrics_from(struct arena *arena, const struct snapshot *snapshot);

/* The finite buckets of every classic histogram: powers of 4 from 3.8 us to 16 s. */
#define CLASSIC_BUCKETS 12

struct classic_bucket {
    double bound_seconds;
    uint64_t count; /* cumulative, the bound included */
};

struct classic_histogram {
    struct classic_bucket buckets[CLASSIC_BUCKETS];
};

struct classic_histogram classic_histogram(const struct histogram *histogram);
