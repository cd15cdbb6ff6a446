/* Pushes metrics over OTLP/HTTP, from a thread of its own so that no receiver blocks the loop. */
#pragma once

#include "base/loop.h"
#include "serve/supplier.h"

struct otlp_options {
    const char *url;      /* NULL to take it from OTEL_EXPORTER_OTLP_* */
    uint64_t interval_ns; /* 0 for OTEL_METRIC_EXPORT_INTERVAL, or else the default */
    /* Called on the loop's thread when exports start to fail, and for a setting that is ignored. */
    void (*on_failure)(const struct error *error);
};

struct otlp;

enum otlp_setting {
    OTLP_NO_ENDPOINT,
    OTLP_TURNED_OFF, /* by OTEL_SDK_DISABLED or OTEL_METRICS_EXPORTER */
    OTLP_WANTED,
};

enum otlp_setting otlp_setting(const struct otlp_options *options);
/* EINVAL: the URL or a variable is malformed. */
struct otlp *otlp_open(struct loop *loop, const struct otlp_options *options,
                       struct supplier supplier, struct error *error);
/* Sends once more, waiting a few seconds at most. */
void otlp_free(struct otlp *otlp);
/* Fills in the agent's export counters. */
void otlp_count(struct otlp *otlp, struct agent_stats *agent);
