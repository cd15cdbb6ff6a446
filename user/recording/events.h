/* The "events" of a recording. */
#pragma once

#include "base/json_writer.h"
#include "model/snapshot.h"
#include "recording/field.h"

/* How many spans each process may keep, so that the events of all stay well within the limit. */
size_t recording_events_allowance(const struct snapshot *snapshot);
/* There are many, so each takes only one line. */
void recording_events_write(struct json_writer *process, const char *key,
                            const struct events *events);
/* A mistake is left in the field's reader. */
struct events recording_events_read(const struct field *object);
