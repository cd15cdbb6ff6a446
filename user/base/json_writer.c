#include "base/json_writer.h"

#include <jansson.h>

#include "base/text.h"

void quote_json(FILE *out, const char *text)
{
    struct arena arena = {0};
    json_t *value = text ? json_string(text_valid(&arena, text)) : json_null();
    json_dumpf(value, out, JSON_ENCODE_ANY);
    json_decref(value);
    arena_release(&arena);
}
