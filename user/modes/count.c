/* --count: only turns on the profile's counters, which the span engine keeps like any other. */
#include "modes/mode.h"

const struct mode count_mode = {
    .absent = "no trace callback of this runtime was found; name one with --count=SYMBOL",
};
