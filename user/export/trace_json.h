/* A timeline in Chrome's trace format, which Perfetto opens. */
#pragma once

#include "export/format.h"

void trace_json_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
