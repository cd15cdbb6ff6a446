/* The formats of a comparison. docs/recording.md describes the JSON. */
#pragma once

#include "compare/comparison.h"
#include "report/format.h"
#include "report/text/diff.h"

/* Write errors stay in the stream, for whoever closes it. */
typedef void diff_writer(FILE *out, const struct comparison *comparison, const struct style *style);

diff_writer diff_write_json;

/* Like format_choose(). */
diff_writer *diff_choose(const char *name, const char *path, struct error *error);
