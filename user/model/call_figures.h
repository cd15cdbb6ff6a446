/* The figures of counters, with how well each is known. */
#pragma once

#include "model/doubts.h"

/* The calls that were seen. */
struct figure counter_calls(const struct process_stats *process,
                            const struct counter_stats *counter);
/* If the budget disarmed the counter, this needs an estimate for every kind of collection. */
struct figure counter_per_collection(const struct process_stats *process,
                                     const struct counter_stats *counter);

/* A counter in one kind of collection. */
struct kind_call_figures {
    struct figure collections, calls; /* with the unseen ones that the counted ones stand for */
    struct figure per_collection;
    struct figure time_share; /* of those pauses, while they ran on a CPU */
    struct figure call_ns;
};

struct kind_call_figures kind_call_figures(const struct process_stats *process,
                                           const struct kind_calls *row);
/* False if its kinds would say no more than its own row. */
bool counter_has_kinds_to_show(const struct counter_stats *counter);
