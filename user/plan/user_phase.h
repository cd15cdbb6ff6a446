/* Drafts --phase: times a function that the user names, real or inlined. */
#pragma once

#include "plan/draft.h"

/* Returns false, and reports nothing, if the file has no such function. */
bool user_phase_draft(struct draft *draft, const char *name, size_t index);
