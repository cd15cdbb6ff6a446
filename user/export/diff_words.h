/* A comparison in words, for the table and for Markdown. All of it is printable. */
#pragma once

#include "model/comparison.h"

struct row_words {
    const char *name, *before, *after, *change, *interval, *verdict;
    const char *self;   /* the change in self time, or "" */
    const char *detail; /* what drove the change, or why there is no verdict; or NULL */
};

struct row_words diff_row_words(struct arena *arena, const struct comparison_row *row);
const char *diff_summary_words(struct arena *arena, const char *title,
                               const struct verdict_summary *summary);
const char *diff_runs_words(struct arena *arena, const struct comparison_side *side);
