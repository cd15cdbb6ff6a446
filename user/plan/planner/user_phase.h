/* Drafts --phase: times a function that the user names, real or inlined. */
#pragma once

#include "plan/place/draft.h"

/* Returns false, and reports nothing, if the file has no such function. */
bool user_phase_draft(struct draft *draft, const char *name, size_t index,
                      const struct located *timed);
/* The `timed` for user_phase_draft(): the named functions that have their bit in `wanted`. */
struct located user_phases_timed(struct draft *draft, const string_vec *names, uint64_t wanted);
