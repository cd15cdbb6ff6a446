/*
 * Tells when a process is under ptrace, so that its probes can be taken out. gdb would save one of
 * their breakpoints as the program's own code, and CRIU would save them all. Either way the process
 * later dies of SIGTRAP, and whoever debugs it may not know that an agent is tracing it.
 */
#pragma once

#include "kernel/engine.h"
#include "proc/process.h"

/* Zeroed, it is not watching. */
struct debugger_watch {
    bool is_on;
    int thread;         /* one that was seized when gctrace last looked; 0 if the process is free */
    uint64_t seen_at;   /* when a seized thread was last seen */
    bool is_checkpoint; /* CRIU has seized it, or a program that gctrace cannot see */
};

/*
 * Says whether the process is under a debugger, or was a moment ago. While it is not, a
 * GCT_NOTICE_SEIZED says when to call again; while it is, call at every tick.
 */
bool debugger_look(struct debugger_watch *watch, struct engine *engine,
                   const struct process *process);
