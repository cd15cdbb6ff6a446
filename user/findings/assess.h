/* From a process's figures to conclusions. It needs no root, and sees nothing but the snapshot. */
#pragma once

#include "model/snapshot.h"
#include "profile/catalog.h"

/* The catalog has each runtime's advice. */
struct assessment assess(struct arena *arena, const struct process_stats *process,
                         const struct catalog *catalog);
/* Fills in the assessment of each process. */
void assess_snapshot(struct snapshot *snapshot, const struct catalog *catalog);
