/*
 * Checks gctrace's count of collections against the runtime's own, where the plan knows its place.
 * That catches a profile which misses collections in a build that nobody has tried.
 */
#pragma once

#include "gctrace/maps.h"
#include "inspect/program.h"

/* Zeroed, it has read nothing. */
struct count_check {
    uint64_t read_at;                 /* 0 until the first reading */
    uint64_t reading, ours_at;        /* the runtime's latest count; gctrace's at the first */
    uint64_t theirs;                  /* what the runtime's count has gained since */
    uint64_t ours_before, ours_after; /* what gctrace's had gained around the latest reading */
    bool may_be_low; /* the runtime resets its count, or leaves some collections out */
};

enum count_verdict {
    COUNT_UNCHECKED,
    COUNT_AGREES,
    COUNT_TOO_FEW,
    COUNT_TOO_MANY,
};

/* Takes a reading, if one can be had. The count cannot be read once the process has exited. */
void count_check_read(struct count_check *check, const struct program *program,
                      const struct gct_target *shared, const struct process *process);
enum count_verdict count_check_verdict(const struct count_check *check);
