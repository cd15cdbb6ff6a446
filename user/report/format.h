/* The output formats, by name and by file extension. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "model/snapshot.h"
#include "report/common/style.h"

struct format {
    const char *name;
    const char *extensions[3];
    /* Write errors stay in the stream, for whoever closes it. */
    void (*write)(FILE *out, const struct snapshot *snapshot, const struct style *style);
    bool has_events; /* the format shows single events, so a trace must record them */
};

/*
 * Takes the named format; without a name, the one of the path's extension; and otherwise the table.
 * Either may be NULL. Returns NULL for an unknown name.
 */
const struct format *format_choose(const char *name, const char *path, struct error *error);
