/* Adding processes up. */
#pragma once

#include "model/snapshot.h"

/* Adds the counts and histograms, and takes the later gauges. The rows of modes are left out. */
void process_merge(struct arena *arena, struct process_stats *into,
                   const struct process_stats *from);
