/* Drafts rules: a profile's tree of them, or the one that --count=SYMBOL stands for. */
#pragma once

#include "plan/place/draft.h"

void rules_draft_profile(struct draft *draft, const struct profile *profile);
/* Returns false, and reports nothing, if the file has no such function. */
bool rules_draft_counter(struct draft *draft, const char *name);
