/* Look-ups that the model's files share. Each returns NULL if the process has no such row. */
#pragma once

#include "model/snapshot.h"

struct collection_count *find_collections(const struct process_stats *process, const char *kind,
                                          const char *cause);
struct phase_stats *find_phase(const struct process_stats *process, const char *path,
                               const char *kind);
struct counter_stats *find_counter(const struct process_stats *process, const char *name);
