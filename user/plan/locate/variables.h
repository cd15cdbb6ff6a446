/* The one finder of a runtime's variables. */
#pragma once

#include "binary/binary.h"
#include "binary/flow/variable.h"

/* False unless the file has exactly one such symbol. Then the variable may still have no loads. */
bool locate_variable(struct binary *binary, const struct variable_locator *locator,
                     struct variable *variable);
