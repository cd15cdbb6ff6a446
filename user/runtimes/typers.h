/* The routines of --types. */
#pragma once

#include "runtimes/routines.h"

extern const struct routines type_routines;
