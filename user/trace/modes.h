/* The modes that a trace has turned on, as one. */
#pragma once

#include "trace/mode.h"

struct modes {
    const struct mode *modes[TRACE_MODES];
    void *states[TRACE_MODES];
};

/* Opens those in planner->modes. Close them after a failure too. */
int modes_open(struct modes *modes, const struct mode_host *host, struct error *error);
void modes_close(struct modes *modes);

void modes_begin(const struct modes *modes, struct target *target, const struct process *process);
void modes_collect(const struct modes *modes, const struct target *target, struct arena *arena,
                   struct process_stats *stats);
void modes_forget(const struct modes *modes, const struct target *target);
