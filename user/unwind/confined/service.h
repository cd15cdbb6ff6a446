/*
 * This folder runs only in a sandbox: it is all that parses a file for stacks and source lines.
 *
 * A request is the number of a file, and its path if the descriptor comes with it; the offset and
 * size of a mapping of it; an enum question; and a count of offsets in the file, and those. The
 * answer has one of unwind/answers.h for each offset.
 */
#pragma once

#include "sandbox/service.h"

const struct sandbox_service *unwind_service(void);
