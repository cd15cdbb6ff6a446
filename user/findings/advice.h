/* Words a finding's advice, from those that its runtime's profile offers. */
#pragma once

#include "findings/facts.h"

/* Adds any size to the evidence. If no text of the profile applies, the rule's own stays. */
void advice_choose(const struct facts *facts, struct finding *finding);
