/* Finds the code that runs only during pauses, by which a stack shows one that no probe saw begin.
 */
#pragma once

#include "plan/place/draft.h"

/* For a rule whose spans are pauses. `end` is empty if those are the functions or calls of `begin`.
 */
void pause_code_add_span(struct draft *draft, const struct located *begin,
                         const struct located *end);
/* Adds the functions that the profile lists under `in_pause`. */
void pause_code_add_listed(struct draft *draft, const struct profile *profile);
