/* Words a finding's advice, from those that its runtime's profile offers. */
#pragma once

#include "findings/facts.h"

/* Adds any size to the evidence. If the profile has none that applies, the rule's own advice stays.
 */
void advice_choose(const struct facts *facts, struct finding *finding);
