/* A timeline in Chrome's trace format, which Perfetto opens. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"
#include "report/common/style.h"

void timeline_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
