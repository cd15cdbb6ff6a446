#include "recording/field.h"

#include "base/text.h"
#include "base/units.h"

static const char *field_path(const struct field *field)
{
    struct arena *arena = &field->reader->scratch;
    const char *path = "";
    for (; field->parent; field = field->parent)
        path = field->key ? arena_printf(arena, ".%s%s", field->key, path)
                          : arena_printf(arena, "[%zu]%s", field->index, path);
    return text_printable(arena, path + (*path == '.'));
}

void field_reject(struct field field, const char *format, ...)
{
    struct field_reader *reader = field.reader;
    if (reader->failed)
        return;
    reader->failed = true;
    va_list args;
    va_start(args, format);
    const char *complaint = arena_vprintf(&reader->scratch, format, args);
    va_end(args);
    error_set(reader->error, 0, "%s %s", field_path(&field), field.json ? complaint : "is missing");
}

static bool expect(struct field field, bool holds, const char *what)
{
    if (!holds)
        field_reject(field, "must be %s", what);
    return !field.reader->failed;
}

struct field field_member(const struct field *object, const char *key)
{
    expect(*object, json_is_object(object->json), "an object");
    return (struct field){object->reader, json_object_get(object->json, key), object, key, 0};
}

struct field field_element(const struct field *array, size_t index)
{
    return (struct field){array->reader, json_array_get(array->json, index), array, NULL, index};
}

bool field_given(struct field field)
{
    return field.json && !json_is_null(field.json);
}

size_t field_length(struct field array)
{
    return expect(array, json_is_array(array.json), "an array") ? json_array_size(array.json) : 0;
}

/* Some tools write 12 as 12.0. That is exact up to 2^53. */
static bool read_whole(json_t *json, json_int_t *value)
{
    double real = json_real_value(json);
    bool exact = json_is_real(json) && real > -0x1p53 && real < 0x1p53;
    *value = exact ? (json_int_t)real : json_integer_value(json);
    return exact ? (double)*value == real : json_is_integer(json);
}

uint64_t field_count(struct field field)
{
    json_int_t value;
    bool whole = read_whole(field.json, &value);
    uint64_t count = (uint64_t)value;
    const char *digits = json_string_value(field.json);
    bool valid = digits ? parse_number(digits, (uint64_t)INT64_MAX + 1, UINT64_MAX, &count)
                        : whole && count <= INT64_MAX;
    return expect(field, valid, "a whole number, 0 or more") ? count : 0;
}

int field_integer(struct field field, int least, int most)
{
    json_int_t value;
    if (read_whole(field.json, &value) && value >= least && value <= most)
        return (int)value;
    field_reject(field, "must be a whole number from %d to %d", least, most);
    return least;
}

double field_share(struct field field)
{
    double value = json_number_value(field.json);
    bool valid = json_is_number(field.json) && value >= 0 && value <= 1;
    return expect(field, valid, "a number from 0 to 1") ? value : 0;
}

bool field_bool(struct field field)
{
    return expect(field, json_is_boolean(field.json), "true or false") && json_is_true(field.json);
}

const char *field_string(struct field field)
{
    if (!expect(field, json_is_string(field.json), "a string"))
        return "";
    return arena_strdup(field.reader->arena, json_string_value(field.json));
}
