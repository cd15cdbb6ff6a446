/* Finds the cheapest marks that begin each piece of work's step before that work runs. */
#pragma once

#include "plan/steps/marking.h"

/* May rename claims, where no mark fits or none is worth its cost. */
int place_marks(struct marking *marking, struct error *error);
