/* Fills in, from what an earlier release wrote, the fields that it did not have. */
#pragma once

#include "model/snapshot.h"
#include "recording/field.h"

/* Call after `process` has been read from `object`. */
void recording_migrate(const struct field *object, struct process_stats *process);
