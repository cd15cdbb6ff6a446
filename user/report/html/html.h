/* One self-contained page, with no script and no use of the network. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"
#include "report/common/style.h"

struct comparison;

void html_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
void html_write_diff(FILE *out, const struct comparison *comparison, const struct style *style);
