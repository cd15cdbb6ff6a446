/* What the table and the HTML page both say about a process. */
#pragma once

#include "model/snapshot.h"

/* "1 span", "2 spans". */
const char *words_counted(struct arena *arena, uint64_t count, const char *noun);
/* A sentence for each kind of loss that occurred. */
string_vec words_losses(struct arena *arena, const struct process_stats *process);
/* The time in each role that is not a pause. */
string_vec words_other_roles(struct arena *arena, const struct process_stats *process);
