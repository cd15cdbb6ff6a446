#include "model/findings.h"

#define FINDING_NAME(id, name) #name,
const char *const finding_names[FINDING_IDS] = {EACH_FINDING(FINDING_NAME)};

const char *const outlook_names[OUTLOOKS] = {
    [OUTLOOK_UNSURE] = "not_enough_evidence",
    [OUTLOOK_HEALTHY] = "healthy",
    [OUTLOOK_UNEXPLAINED] = "unexplained",
    [OUTLOOK_EXPLAINED] = "explained",
};
