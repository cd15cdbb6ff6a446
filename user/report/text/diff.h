/* A comparison for a terminal, and for a comment on a pull request. */
#pragma once

#include <stdio.h>

#include "compare/comparison.h"
#include "report/common/style.h"

void diff_write_table(FILE *out, const struct comparison *comparison, const struct style *style);
void diff_write_markdown(FILE *out, const struct comparison *comparison, const struct style *style);
