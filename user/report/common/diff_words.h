/* A comparison in words, for the table, Markdown and HTML. All of it is printable. */
#pragma once

#include "compare/comparison.h"

struct row_words {
    const char *name, *before, *after, *change, *interval, *verdict;
    const char *self;   /* the change in self time, or "" */
    const char *detail; /* what drove the change, or why there is no verdict; or NULL */
};

const char *diff_before(struct arena *arena, const struct change *change, bool is_time);
const char *diff_after(struct arena *arena, const struct change *change, bool is_time);
const char *diff_percent(struct arena *arena, double ratio);
const char *diff_verdict(enum verdict verdict, bool is_time);
struct row_words diff_row_words(struct arena *arena, const struct comparison_row *row);
const char *diff_runs_words(struct arena *arena, const struct comparison_side *side);
/* The last lines: the findings that came or went, and what changed. */
string_vec diff_conclusions(struct arena *arena, const struct comparison *comparison);
