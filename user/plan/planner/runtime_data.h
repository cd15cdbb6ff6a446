/* Adds to a plan what is needed to read its runtime's own data, beside what probes show. */
#pragma once

#include "plan/place/draft.h"

/* Call it after the profile's rules are drafted: it adds the variables that their routines need. */
void runtime_data_draft(struct draft *draft, const struct profile *profile);
