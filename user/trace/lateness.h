/* What a process may have done before its probes were in. */
#pragma once

#include "trace/tracee.h"

/* For a target that is about to go live. */
void lateness_note_start(const struct tracee *tracee, struct target *target);
/* For the target's files from this index on, which have just been probed. */
void lateness_note_files(const struct tracee *tracee, struct target *target, size_t first);
/* For a child or a next program that began at this time, and has ended without any probes. */
void lateness_note_escape(const struct tracer *tracer, int origin, bool is_child, uint64_t since);
