/* Folded stacks, as flamegraph.pl and speedscope read them. */
#pragma once

#include "export/format.h"

void folded_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
