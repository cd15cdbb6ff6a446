/* Runs a BPF program at a steady rate of each thread's CPU time, in one process. */
#pragma once

#include "proc/process.h"

typedef VEC(int) timer_vec;

/* Threads that start later inherit a timer. Child processes do not, and an exec ends them all. */
int timers_start(struct arena *arena, timer_vec *timers, const struct process *process, int program,
                 uint64_t period_ns, struct error *error);
/* Leaves the vector empty. */
void timers_stop(timer_vec *timers);
