/* From a recording's JSON document to the model, by its shapes. */
#pragma once

#include "model/shape.h"
#include "recording/field.h"

/* Fills a zeroed struct of that shape. A mistake is left in the field's reader. */
void recording_read_object(const struct field *object, const struct shape *shape, void *into);
