/* The "events" of a recording. */
#pragma once

#include "base/json_writer.h"
#include "model/shape.h"
#include "recording/field.h"

/* How many spans each process may keep, so that the events of all stay well within the limit. */
size_t recording_events_allowance(const struct snapshot *snapshot);
/* How the rest of the recording writes a row on one line, and fills a zeroed one. */
typedef void row_writer(struct json_writer *array, const struct shape *shape, const void *row);
typedef void row_reader(const struct field *object, const struct shape *shape, void *into);

/* Writes each event on one line, because there are many. */
void recording_events_write(struct json_writer *process, const char *key,
                            const struct events *events, row_writer *write_row);
/* A mistake is left in the field's reader. */
struct events recording_events_read(const struct field *object, row_reader *read_row);
