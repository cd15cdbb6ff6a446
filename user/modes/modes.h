/* Runs each step of a target's life in all the modes that a trace has turned on. */
#pragma once

#include "modes/mode.h"

/* Zeroed, none is on. It must stay in its place once it is open. */
struct modes {
    struct arena arena;
    struct mode_host host;
    VEC(struct open_mode *) open;
};

/* Opens those in planner->modes. Close them after a failure too. */
int modes_open(struct modes *modes, const struct mode_host *host, struct error *error);
void modes_close(struct modes *modes);

/* Copies *start->target. The caller need not set start->run. */
void modes_begin(const struct modes *modes, const struct mode_start *start);
/* Gives a mode, if it is on, a record as if it came next from its ring buffer. */
void modes_deliver(const struct modes *modes, enum trace_mode mode, void *record, size_t size);
/* These take the serial of a target that has begun. */
void modes_wind_down(const struct modes *modes, uint32_t serial);
void modes_collect(const struct modes *modes, uint32_t serial, struct arena *arena,
                   struct process_stats *stats);
void modes_end(const struct modes *modes, uint32_t serial);
