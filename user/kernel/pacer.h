/*
 * To place or remove a probe, the kernel visits every process that maps the file, and holds up
 * every fork() on the machine meanwhile. With hundreds of workers that takes milliseconds for each.
 * So this keeps count of that time, and says when probes that can wait must do so.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it has no links. */
struct pacer {
    double debt_ns;
    uint64_t settled_at;
    uint64_t standing_ns; /* what it would take to remove all the probes that are in place */
    unsigned sets;        /* of those */
};

/* Removing a set of probes is taken to cost what placing it did. */
void pacer_note_placed(struct pacer *pacer, uint64_t cost_ns);
void pacer_note_removed(struct pacer *pacer, uint64_t cost_ns);
/* Whether a process that is at work may get probes now. */
bool pacer_allows(struct pacer *pacer);
/* Whether one that may be idle should go without, so that gctrace can leave quickly. */
bool pacer_is_crowded(const struct pacer *pacer);
