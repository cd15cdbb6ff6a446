/* Processes of each runtime with a planted cost, as a trace would have recorded them. */
#pragma once

#include "unit/example.h"

/* The names that a runtime gives to things. NULL where it has none. */
struct names {
    const char *runtime;
    const char *young, *full;          /* kinds */
    const char *asked;                 /* the cause of a collection that the program calls for */
    const char *finalizers, *stopping; /* phases */
};

extern const struct names runtime_names[];
extern const size_t runtime_count;

/* Appends a process that was traced for 10 s, and whose every probe was armed. */
struct process_stats *planted_process(const char *runtime, int pid);
/* Adds collections that are one pause each, in the phase "collect". */
void plant_pauses(struct process_stats *process, const char *kind, const char *cause,
                  uint64_t count, uint64_t each_ns);
/* Moves this much of the time in "collect" into a phase inside it. */
struct phase_stats *plant_inner(struct process_stats *process, const char *name, const char *kind,
                                uint64_t ns);
/* Adds a phase outside pauses, which is named after its role. */
struct phase_stats *plant_role(struct process_stats *process, enum gct_role role, const char *kind,
                               uint64_t ns);

/* Assesses the example, and returns the conclusion about its first process. */
struct assessment assess_example(void);
/* NULL if it is not among them. */
const struct finding *finding_in(const struct assessment *assessment, enum finding_id id);
/* Replaces the example with what a reader of its recording gets. */
void reread_example(void);
