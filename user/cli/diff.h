/* What diff and bench share: two sets of runs, and where their comparison goes. */
#pragma once

#include "cli/cli.h"
#include "compare/runs.h"
#include "report/diff.h"

enum {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDES
};

struct diffing {
    const struct options *options;
    diff_writer *write;
    struct output *output;
    struct catalog catalog;      /* for the findings */
    struct run_set sides[SIDES]; /* labelled with the two operands */
};

/* Returns a status, having printed any error. Release it either way. */
int diffing_init(struct diffing *diffing, const struct options *options);
int diffing_load(struct diffing *diffing, unsigned side, const char *path, struct error *error);
/* Writes the comparison and applies --fail-above. Returns a status, having printed any error. */
int diffing_report(struct diffing *diffing);
void diffing_release(struct diffing *diffing);
