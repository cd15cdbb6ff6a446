/* Finds the code that runs only in pauses, so that a stack can show a pause that began unseen. */
#pragma once

#include "plan/place/draft.h"

/* Adds the code of a pause rule. With an empty `end`, that is the functions or calls of `begin`. */
void pause_code_add_span(struct draft *draft, const struct located *begin,
                         const struct located *end);
/* Adds the functions that the profile lists under `in_pause`. */
void pause_code_add_listed(struct draft *draft, const struct profile *profile);
