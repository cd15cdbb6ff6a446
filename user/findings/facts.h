/* What the rules all start from. Each figure is the model's, and so the same as in the report. */
#pragma once

#include "model/process_figures.h"
#include "profile/hints.h"

struct facts {
    struct arena *arena;
    const struct snapshot *snapshot;
    const struct process_stats *process; /* one of its processes, or a service's sum */
    const struct process_stats *member;  /* that same process, or the service's worst */
    const struct hints *hints;

    struct part_figures all; /* that has ended */
    double traced_ns;
    double working;         /* the share of the pauses that did not wait for a CPU */
    bool is_costly;         /* as it is */
    bool is_costly_at_work; /* even if its pauses had never waited */
};

struct facts facts_of(struct snapshot *snapshot, const struct process_stats *process,
                      const struct process_stats *member, const struct hints *hints);
/* The processes that would follow the same advice at once, this one among them. */
size_t facts_copies(const struct facts *facts);

/* What brought a collection about. */
enum source {
    SOURCE_YOUNG = 1 << 0, /* the collector itself, and it is a young one */
    SOURCE_FULL = 1 << 1,
    SOURCE_EXPLICIT = 1 << 2,
    SOURCE_SHUTDOWN = 1 << 3,
    SOURCE_UNKNOWN = 1 << 4, /* the collector itself, and it is not known to be young or full */
};

/* Takes any union of sources. */
struct part_figures facts_from(const struct facts *facts, unsigned sources);
/* All young or all full collections, whatever their cause, as the table of phases has them. */
struct part_figures facts_of_kinds(const struct facts *facts, enum source source);

/* The share of one of the pauses' states in them. */
struct figure facts_share_of_pauses(const struct facts *facts, uint64_t ns);
/*
 * To hold against a threshold, and never to show: the share of the time that the work outside
 * pauses costs the program. What is only partly known is left out.
 */
double cost_beside_pauses(const struct part_figures *part);
/* Likewise with the pauses, as far as they did not wait. */
double cost_at_work(const struct facts *facts, const struct part_figures *part);
