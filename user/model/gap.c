#include "model/gap.h"

const char *const lack_names[LACKS] = {"collections", "pauses", "concurrent", "assist",
                                       "stall",       "phases", "work"};

unsigned lack_of_role(enum gct_role role)
{
    static const unsigned lacks[GCT_ROLES] = {[GCT_ROLE_PAUSE] = LACKS_PAUSES,
                                              [GCT_ROLE_CONCURRENT] = LACKS_CONCURRENT,
                                              [GCT_ROLE_ASSIST] = LACKS_ASSISTS,
                                              [GCT_ROLE_STALL] = LACKS_STALLS};
    return lacks[role];
}

bool gap_is_warning(const struct gap *gap)
{
    return gap->lacks & (LACKS_COLLECTIONS | LACKS_PAUSES | LACKS_WORK);
}
