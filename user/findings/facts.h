/* What the rules all work out from a process's figures. */
#pragma once

#include "model/snapshot.h"
#include "profile/guide.h"

struct facts {
    struct arena *arena;
    const struct snapshot *snapshot;
    const struct process_stats *process; /* one of its processes, or a service's sum */
    const struct process_stats *member;  /* that same process, or the service's worst */
    const struct guide *guide;

    double traced_ns, paused_ns;
    double waited_ns; /* the part of the pauses in the run queue or throttled */
    double working;   /* the share of them that is left */
    double beside_ns; /* assists, stalls, and concurrent work by its weight */
    double stalled_ns;
    bool is_costly;         /* as it is */
    bool is_costly_at_work; /* even if its pauses had never waited */
};

struct facts facts_of(struct snapshot *snapshot, const struct process_stats *process,
                      const struct process_stats *member, const struct guide *guide);
/* The processes that would follow the same advice at once, this one among them. */
size_t facts_copies(const struct facts *facts);

/* What brought a collection about. */
enum source {
    SOURCE_YOUNG = 1 << 0, /* the collector itself, and it is no full one */
    SOURCE_FULL = 1 << 1,
    SOURCE_EXPLICIT = 1 << 2,
    SOURCE_SHUTDOWN = 1 << 3,
};

struct tally_of_source {
    double collections, paused_ns, longest_ns;
};

/* Takes any union of sources. */
struct tally_of_source facts_from(const struct facts *facts, unsigned sources);
/* The time in phases with these names, as a share of the pauses that had them armed. */
double facts_share_in(const struct facts *facts, const string_vec *names, double *longest_ns);
