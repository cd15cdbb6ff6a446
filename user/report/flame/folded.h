/* Folded stacks, as flamegraph.pl and speedscope read them. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"
#include "report/common/style.h"

void folded_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
