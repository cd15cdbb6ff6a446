/*
 * Keeps probes out of a runtime for as long as it may still copy its own code. The copy would have
 * the breakpoints but not the probes, and the first one that it reached would kill the process.
 */
#pragma once

#include "inspect/program.h"
#include "kernel/engine.h"

struct startup {
    uint64_t not_before;    /* no such runtime is probed earlier than this */
    uint64_t awaited_since; /* when it was first found to be starting, or 0 */
    bool pending;           /* a file is waiting for its probes */
    bool announced;         /* the kernel will send a notice when it has started */
};

/*
 * Sets startup->pending unless the file can be probed now. With `assume_started`, a build whose
 * flag was not found is probed; without, it is refused.
 */
int startup_check(struct startup *startup, struct engine *engine,
                  const struct mapped_module *mapped, const struct process *process,
                  bool assume_started, struct error *error);
/* Stops waiting. True if the runtime is known never to have started. */
bool startup_end(struct startup *startup, struct engine *engine, int pid);
/* True if no notice will come, so that startup_check() must be polled. Call it at every tick. */
bool startup_needs_polling(struct startup *startup, struct engine *engine, int pid, uint64_t now);
