/* Adding processes up. */
#pragma once

#include "model/snapshot.h"

/* Adds the counts and histograms, and takes the later gauges. `into` keeps its labels and events.
 */
void process_merge(struct arena *arena, struct process_stats *into,
                   const struct process_stats *from);
