/* The "events" of a recording. There are too many to build a JSON document of, so they stream. */
#pragma once

#include "model/snapshot.h"
#include "recording/field.h"

/* How many spans each process may keep, so that the events of all stay well within the limit. */
size_t recording_events_allowance(const struct snapshot *snapshot);
/* Writes the object, indented as a member of a process. */
void recording_events_write(FILE *out, const struct events *events, size_t allowance,
                            bool one_line);
/* A mistake is left in the field's reader. */
struct events recording_events_read(struct field object);
