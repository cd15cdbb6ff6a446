/* Acts on what the kernel tells of forks, execs, loaded libraries and overspent budgets. */
#pragma once

#include "trace/tracees.h"

/* For engine->on_notice, with a struct tracees as the context. */
void notices_handle(void *context, const struct gct_notice *notice);
