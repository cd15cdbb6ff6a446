/* From a recording's JSON document to a snapshot. */
#pragma once

#include "recording/field.h"
#include "recording/recording.h"

/* A mistake is left in the root's reader. */
void recording_read(struct snapshot *snapshot, const struct field *root);

enum gct_role recording_read_role(struct field field);
const char *recording_read_path(struct field field);
