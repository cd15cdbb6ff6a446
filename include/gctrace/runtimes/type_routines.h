/* The routines of --types, in the order of their labels. */
#pragma once

enum gct_type_routine {
    GCT_MOAR_FREE_NURSERY,
    GCT_MOAR_FREE_OLD,
    GCT_CPYTHON_GARBAGE,
    GCT_TYPE_ROUTINES,
};
