/* The formats of a comparison. docs/comparing.md describes them. */
#pragma once

#include "export/format.h"
#include "model/comparison.h"

/* Write errors stay in the stream, for whoever closes it. */
typedef void diff_writer(FILE *out, const struct comparison *comparison, const struct style *style);

diff_writer diff_write_table, diff_write_json, diff_write_markdown;

/* Like format_choose(). */
diff_writer *diff_choose(const char *name, const char *path, struct error *error);
