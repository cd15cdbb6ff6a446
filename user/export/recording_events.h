/* The "events" of a recording. There are too many to build a JSON document of, so they stream. */
#pragma once

#include "export/field.h"
#include "export/format.h"

/* How many spans each process may keep, so that the events of all stay well within the limit. */
size_t recording_events_allowance(const struct snapshot *snapshot);
/* Writes the object, indented as a member of a process. */
void recording_events_write(FILE *out, const struct events *events, size_t allowance,
                            const struct style *style);
/* A mistake is left in the field's reader. */
struct events recording_events_read(struct field object);
