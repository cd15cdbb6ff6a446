/* Where to get the debug file that a plan lacks. */
#pragma once

#include "plan/plan.h"
#include "profile/profile.h"

/* Extends each reason that a debug file would remove. The profile may be NULL. */
void advice_complete(struct plan *plan, const struct profile *profile, int root);
