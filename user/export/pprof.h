/* A gzipped profile, as `go tool pprof` reads it. */
#pragma once

#include "export/format.h"

void pprof_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
