/*
 * This folder runs only in a sandbox: it is all that parses a file for stacks and source lines.
 *
 * A request holds, in order: the file's number; its path, if the descriptor comes with this
 * request; the offset and size of a mapping of it; an enum question; a count; and that many offsets
 * in the file. The reply has one answer (see unwind/answers.h) for each offset.
 */
#pragma once

#include "sandbox/service.h"

const struct sandbox_service *unwind_service(void);
