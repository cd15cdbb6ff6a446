/* Prometheus's text format, version 0.0.4. */
#pragma once

#include "export/format.h"

void prometheus_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
