/* From a process's figures to conclusions. It needs no root, and sees nothing but the snapshot. */
#pragma once

#include "model/snapshot.h"
#include "profile/catalog.h"

/* Fills in the assessment of each process. The catalog has each runtime's advice. */
void assess_processes(struct snapshot *snapshot, const struct catalog *catalog);
/* The same, and then groups them into services and assesses those. */
void assess_snapshot(struct snapshot *snapshot, const struct catalog *catalog);
