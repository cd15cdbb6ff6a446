/* For JSON that is written as a stream. */
#pragma once

#include <stdio.h>

/* Writes any bytes as a JSON string, and NULL as null. */
void quote_json(FILE *out, const char *text);
