/* The side of inspect/ that runs in a sandbox, and the only one that parses a file. */
#pragma once

#include "sandbox/service.h"

/* A request has the file's descriptor and a question, which in a child's first follows the planner.
 */
const struct sandbox_service *inspect_service(void);
