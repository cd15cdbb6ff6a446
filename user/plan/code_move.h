/* Plans a profile's `moves_code`: whether this build can, and how to tell that it no longer will.
 */
#pragma once

#include "plan/place/draft.h"

void code_move_draft(struct draft *draft, const struct code_move *move);
