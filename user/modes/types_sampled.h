/* The part of --types that shows what is in use by line, from a runtime's own samples. */
#pragma once

#include "modes/mode.h"
#include "modes/own_samples.h"

/* These do nothing for a runtime that takes no samples. */
int sampled_begin(struct own_samples *own, const struct mode_start *start, struct error *error);
void sampled_read(struct own_samples *own, bool is_last);
void sampled_collect(const struct own_samples *own, struct arena *arena,
                     struct process_stats *stats);
void sampled_end(struct own_samples *own);
