/* What one hit costs on this machine, measured by probing gctrace itself. */
#pragma once

#include "kernel/engine.h"

/* Sets engine->hit_ns and engine->costs. If that fails, typical costs stand in. */
void calibrate(struct engine *engine);
