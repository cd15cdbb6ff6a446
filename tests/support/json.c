#include "support/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *show(json_t *value)
{
    char *dump = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = format("%.700s", dump ? dump : "nothing");

    free(dump);
    return text;
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);

    cr_assert(value, "not JSON (line %d: %s): %.500s", error.line, error.text, text);
    return value;
}

json_t *value_at(json_t *object, const char *keys)
{
    const char *end = strchrnul(keys, '.');
    json_t *value = json_object_getn(object, keys, (size_t)(end - keys));

    cr_assert(value, "no \"%s\" in %s", keys, show(object));
    return *end ? value_at(value, end + 1) : value;
}

uint64_t number_at(json_t *object, const char *keys)
{
    json_t *value = value_at(object, keys);

    cr_assert(json_is_integer(value) && json_integer_value(value) >= 0, "%s is %s, not a count",
              keys, show(value));
    return (uint64_t)json_integer_value(value);
}

const char *string_at(json_t *object, const char *keys)
{
    json_t *value = value_at(object, keys);

    cr_assert(json_is_string(value), "%s is %s, not a string", keys, show(value));
    return json_string_value(value);
}

json_t *only_process(json_t *recording)
{
    json_t *processes = value_at(recording, "processes");

    assert_count("processes", json_array_size(processes), 1);
    return json_array_get(processes, 0);
}

static bool name_matches(const char *path, const char *wanted)
{
    return wanted[0] == '/' ? text_ends(format("/%s", path), wanted) : text_equal(path, wanted);
}

static const char *column(json_t *rows, const char *key)
{
    const char *all = "";
    json_t *row;
    size_t i;

    json_array_foreach(rows, i, row)
        if (!strstr(all, format(" %s,", string_at(row, key))))
            all = format("%s %s,", all, string_at(row, key));
    return format("%.500s", all);
}

/* A NULL kind matches any. */
static json_t *phase_rows(json_t *process, const char *phase, const char *kind)
{
    json_t *phases = value_at(process, "phases"), *found = json_array(), *row;
    size_t i;

    json_array_foreach(phases, i, row)
        if (name_matches(string_at(row, "path"), phase) &&
            (!kind || text_equal(json_string_value(json_object_get(row, "kind")), kind)))
            json_array_append(found, row);
    return found;
}

bool has_phase(json_t *process, const char *phase)
{
    return json_array_size(phase_rows(process, phase, NULL)) > 0;
}

uint64_t collections_of_kind(json_t *process, const char *kind)
{
    return (uint64_t)json_integer_value(
        json_object_get(value_at(process, "collections.by_kind"), kind));
}

uint64_t phase_sum_of_kind(json_t *process, const char *phase, const char *kind, const char *field)
{
    json_t *rows = phase_rows(process, phase, kind), *row;
    uint64_t sum = 0;
    size_t i;

    cr_assert(json_array_size(rows) > 0, "no phase %s of kind %s among:%s\nmissing: %.400s", phase,
              kind ? kind : "any", column(value_at(process, "phases"), "path"),
              show(json_object_get(process, "missing")));
    json_array_foreach(rows, i, row)
        sum += number_at(row, field);
    return sum;
}

uint64_t phase_sum(json_t *process, const char *phase, const char *field)
{
    return phase_sum_of_kind(process, phase, NULL, field);
}

uint64_t phase_clocked_ns(json_t *process, const char *phase)
{
    return phase_sum(process, phase, "total_ns") + phase_sum(process, phase, "probe_ns");
}

uint64_t pauses_clocked_ns(json_t *process)
{
    return number_at(process, "pauses.total_ns") + number_at(process, "pauses.probe_ns");
}

json_t *named_row(json_t *object, const char *array, const char *name)
{
    json_t *rows = value_at(object, array), *row;
    size_t i;

    json_array_foreach(rows, i, row)
        if (name_matches(string_at(row, "name"), format("/%s", name)))
            return row;
    cr_assert_fail("no %s in \"%s\", only:%s", name, array, column(rows, "name"));
    return NULL;
}

void assert_nothing_lost(json_t *process)
{
    json_t *lost = value_at(process, "lost"), *count;
    const char *reason;

    json_object_foreach(lost, reason, count)
        assert_count(format("lost.%s", reason), number_at(lost, reason), 0);
}
