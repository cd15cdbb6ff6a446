/* Plans a profile's `own_count`: where the runtime itself counts its collections. */
#pragma once

#include "plan/place/draft.h"

void own_count_draft(struct draft *draft, const struct profile *profile);
