/* The names of counters and gauges that mean something to gctrace. */
#pragma once

#include "gctrace/figures.h"
#include "profile/profile.h"

/* GCT_NO_FIGURE for any other rule. */
enum gct_figure figure_of_rule(const struct rule *rule);
