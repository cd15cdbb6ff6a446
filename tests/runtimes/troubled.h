/* Runs the programs of tests/fixtures/troubled, as they are or with a change to their source. */
#pragma once

#include "support/trace.h"

struct troubled {
    const char *file, *mode;
    const char *
        options; /* for the runtime, with spaces between them; NAME=VALUE goes to its environment */
    const char *from, *to; /* a replacement in the source; or NULL */
};

words troubled_command(struct troubled program);
/* With the default budget, as a user would. Returns the process. */
json_t *trace_troubled(words command);
/* The finding with this id, or NULL. */
json_t *finding_of(json_t *process, const char *id);
/* What stands between the first two backticks of its advice. */
const char *advised(json_t *finding);
