/* The messages of OpenTelemetry's metrics protocol. */
#pragma once

#include <stdio.h>

#include "metrics/metrics.h"

typedef VEC(struct label) label_vec;

/*
 * Writes an ExportMetricsServiceRequest with one resource for each process and one for the agent.
 * Each has the common attributes (valid UTF-8, with distinct names), which a process's own
 * override. The common service.instance.id is extended so that no two resources share it.
 */
void otlp_write(FILE *out, const struct snapshot *snapshot, const label_vec *common,
                uint64_t now_unix_ns);

struct otlp_rejection {
    int64_t points;
    const char *reason; /* printable, and perhaps empty */
};

/* Reads an ExportMetricsServiceResponse. Anything else rejects no points. */
struct otlp_rejection otlp_read_response(struct arena *arena, const void *bytes, size_t size);
