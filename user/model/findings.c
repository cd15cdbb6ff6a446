#include "model/findings.h"

const char *const finding_names[FINDING_IDS] = {
    [FINDING_CPU_THROTTLED] = "cpu_throttled",
    [FINDING_CPU_STARVED] = "cpu_starved",
    [FINDING_PAGING] = "paging",
    [FINDING_HEAP_NEARLY_FULL] = "heap_nearly_full",
    [FINDING_HEAP_GROWING] = "heap_growing",
    [FINDING_ALLOCATION_STALLS] = "allocation_stalls",
    [FINDING_EXPLICIT_COLLECTIONS] = "explicit_collections",
    [FINDING_SHUTDOWN_COLLECTIONS] = "shutdown_collections",
    [FINDING_SLOW_FINALIZERS] = "slow_finalizers",
    [FINDING_SLOW_TO_STOP] = "slow_to_stop",
    [FINDING_FULL_COLLECTIONS_FREE_LITTLE] = "full_collections_free_little",
    [FINDING_COLLECTS_TOO_OFTEN] = "collects_too_often",
    [FINDING_CYCLIC_GARBAGE] = "cyclic_garbage",
};

const char *const outlook_names[OUTLOOKS] = {
    [OUTLOOK_UNSURE] = "not_enough_evidence",
    [OUTLOOK_HEALTHY] = "healthy",
    [OUTLOOK_UNEXPLAINED] = "unexplained",
    [OUTLOOK_EXPLAINED] = "explained",
};
