/* The side of inspect/ that runs in a sandbox, and the only one that parses a file. */
#pragma once

#include "sandbox/service.h"

/* A request has a file's descriptor and a question. A child's first starts with the planner. */
const struct sandbox_service *inspect_service(void);
