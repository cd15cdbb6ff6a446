/* A histogram as the "span fields" of an object in a recording. */
#pragma once

#include "base/json_writer.h"
#include "model/histogram.h"
#include "recording/field.h"

void recording_spans_write(struct json_writer *object, const struct histogram *spans);
/* A mistake is left in the field's reader. */
struct histogram recording_spans_read(const struct field *object);
