#pragma once

#include "base/error.h"

/* Fails unless gctrace knows how V8 lays out its frames on this architecture. */
int v8_check_architecture(struct error *error);
