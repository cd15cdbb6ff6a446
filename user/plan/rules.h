/* Drafts a profile's tree of rules, and the functions that the user names. */
#pragma once

#include "plan/draft.h"

void rules_draft_profile(struct draft *draft, const struct profile *profile);
/*
 * Times a function, real or inlined. Returns false, and reports nothing, if the file has no such
 * thing.
 */
bool rules_draft_function(struct draft *draft, const char *name, size_t index);
/* Counts the calls of a function, likewise. */
bool rules_draft_counter(struct draft *draft, const char *name);
