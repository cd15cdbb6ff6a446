/* Finds a runtime's variable from a symbol, in any of the ways of enum variable_way. */
#pragma once

#include "binary/binary.h"
#include "binary/flow/variable.h"

/* False unless the file has exactly one such symbol. Even if true, no loads means not found. */
bool locate_variable(struct binary *binary, const struct variable_locator *locator,
                     struct variable *variable);
