/* Prometheus's text format, version 0.0.4. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"

void prometheus_write(FILE *out, const struct snapshot *snapshot);
