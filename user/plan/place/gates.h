/* Sorts a plan's ops into gates; gctrace/ops.h says what those are. */
#pragma once

#include "plan/place/draft.h"

/* Sets the gate of each op, result and region. The ops must be sorted by their addresses. */
void gates_assign(struct draft *draft);
