/* From the model to a recording's JSON, by its shapes. */
#pragma once

#include "base/json_writer.h"
#include "model/shape.h"

/* Appends a struct of that shape to the array, on one line. */
void recording_write_row(struct json_writer *array, const struct shape *shape, const void *row);
