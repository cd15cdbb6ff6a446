/* Looks up the symbols by which a runtime's own structures are found, for --stacks and --types. */
#pragma once

#include "plan/place/draft.h"

void clues_draft(struct draft *draft, const char *runtime);
