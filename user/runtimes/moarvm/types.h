/* What --types knows of MoarVM. */
#pragma once

#include "runtimes/routines.h"

extern const struct routines moarvm_type_routines;
