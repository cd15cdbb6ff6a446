/* A gzipped profile, as `go tool pprof` reads it. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"
#include "report/common/style.h"

void pprof_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
