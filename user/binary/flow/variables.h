/* Variables that have no symbol, found in the code of a small function that reads them. */
#pragma once

#include "binary/flow/graph.h"
#include "binary/flow/variable.h"

/* Each gives a variable with no loads if the function is not of that form. */

/* What a function returns, if it has no branch, and only loads it or has another do so. */
struct variable variable_returned_by(const struct code *code);
/* The last one that a function reads before its first branch. */
struct variable variable_tested_by(const struct code *code);
/* The offset of the one field that a function returns from an object, or 0. */
int64_t variable_field_returned_by(const struct code *code);
