/* Figures of a bounded width, for the columns of a table. */
#pragma once

#include "base/units.h"

/* Like the human_ functions, but at most 11, 8 and 6 columns wide. */
struct human narrow_count(uint64_t count);
struct human narrow_duration(uint64_t ns);
/* Gives "-" if the whole is 0. */
struct human narrow_share(uint64_t part, uint64_t whole);
/* Never rounds partial coverage up to 100%. */
struct human narrow_coverage(double coverage);
