/* Where the HTTP server and the OTLP client get their numbers. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

struct supplier {
    /* Fills an empty snapshot, which the caller releases. Call it on the loop's thread only. */
    void (*take)(void *context, struct snapshot *snapshot);
    void *context;
};
