/* Chooses a finding's advice among the texts in its runtime's profile, and fills in figures. */
#pragma once

#include "findings/facts.h"

/* Adds an advised size to the evidence. If no profile text applies, the rule's advice stays. */
void advice_choose(const struct facts *facts, struct finding *finding);
