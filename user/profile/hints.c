#include "profile/hints.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "profile/profile.h"
#include "profile/yaml.h"

#define MAX_SIZE (UINT64_C(1) << 40)

static uint64_t read_size(struct reader *reader, const yaml_node_t *size, const char *key)
{
    const yaml_node_t *node = reader_get(reader, size, key);
    const char *text = reader_text(reader, node);
    uint64_t number = 0;
    if (text && !parse_number(text, 1, MAX_SIZE, &number))
        reader_fail(reader, node, "\"%s\" must be a whole number from 1 to 2^40", key);
    return number;
}

static void add_settings(struct reader *reader, struct hints *hints, const string_vec *names)
{
    vec_each(name, names)
        if (!text_is_among(*name, &hints->settings))
            vec_push(reader->arena, &hints->settings, *name);
}

static void read_size_setting(struct reader *reader, const yaml_node_t *node, struct hints *hints)
{
    if (!node || !reader_mapping(reader, node, "\"size\"",
                                 "setting usual aim bytes hexadecimal heap_thread"))
        return;
    hints->size = (struct size_setting){
        .names = reader_texts(reader, reader_get(reader, node, "setting")),
        .usual = read_size(reader, node, "usual"),
        .aim = read_size(reader, node, "aim"),
        .bytes = read_size(reader, node, "bytes"),
        .is_hexadecimal = reader_flag(reader, reader_get(reader, node, "hexadecimal")),
        .heap_thread = reader_text(reader, reader_get(reader, node, "heap_thread"))};
    add_settings(reader, hints, &hints->size.names);
}

static void read_advice(struct reader *reader, const yaml_node_t *node, struct hints *hints,
                        size_t id)
{
    struct advice advice = {0};
    if (node->type != YAML_MAPPING_NODE) {
        advice.text = reader_text(reader, node);
    } else if (reader_mapping(reader, node, "advice", "text program unless")) {
        advice.text = reader_text(reader, reader_get(reader, node, "text"));
        advice.program = reader_text(reader, reader_get(reader, node, "program"));
        advice.unless = reader_texts(reader, reader_get(reader, node, "unless"));
    }
    const struct size_setting *size = &hints->size;
    if (!advice.text)
        reader_fail(reader, node, "advice needs \"text\"");
    else if (strstr(advice.text, "{advised_size}") && !(size->usual && size->aim && size->bytes))
        reader_fail(reader, node,
                    "{advised_size} needs \"size\", with \"usual\", \"aim\" and \"bytes\"");
    else
        vec_push(reader->arena, &hints->advice[id], advice);
    add_settings(reader, hints, &advice.unless);
}

static void read_next(struct reader *reader, const yaml_node_t *node, struct hints *hints)
{
    if (!node || !reader_mapping(reader, node, "\"next\"", "alloc stacks types"))
        return;
    for (enum trace_mode mode = MODE_ALWAYS + 1; mode < TRACE_MODES; mode++) {
        const char *command = reader_text(reader, reader_get(reader, node, mode_names[mode]));
        if (command)
            hints->next[mode] = text_equal(command, "none") ? NULL : command;
    }
}

bool hints_offer(const struct hints *hints, enum trace_mode mode)
{
    return hints->next[mode] && text_starts(hints->next[mode], "gctrace ");
}

const char *hints_with_pid(struct arena *arena, const char *command, int pid)
{
    const char *at = command && pid ? strstr(command, "PID") : NULL;
    return at ? arena_printf(arena, "%.*s%d%s", (int)(at - command), command, pid,
                             at + strlen("PID"))
              : command;
}

void hints_read(struct reader *reader, const yaml_node_t *node, unsigned modes, struct hints *hints)
{
    for (enum trace_mode mode = MODE_ALWAYS + 1; mode < TRACE_MODES; mode++)
        if (mode == MODE_STACKS || (modes >> mode & 1))
            hints->next[mode] =
                arena_printf(reader->arena, "gctrace -p PID --%s", mode_names[mode]);
    if (!node ||
        !reader_mapping(reader, node, "\"findings\"",
                        "full_kinds young_kinds explicit_causes finalizer_phases stop_phases size "
                        "advice next"))
        return;
    read_next(reader, reader_get(reader, node, "next"), hints);
    hints->full_kinds = reader_texts(reader, reader_get(reader, node, "full_kinds"));
    hints->young_kinds = reader_texts(reader, reader_get(reader, node, "young_kinds"));
    hints->explicit_causes = reader_texts(reader, reader_get(reader, node, "explicit_causes"));
    hints->finalizer_phases = reader_texts(reader, reader_get(reader, node, "finalizer_phases"));
    hints->stop_phases = reader_texts(reader, reader_get(reader, node, "stop_phases"));
    read_size_setting(reader, reader_get(reader, node, "size"), hints);

    const yaml_node_t *advice = reader_get(reader, node, "advice");
    const string_vec ids = {(const char **)finding_names, FINDING_IDS, 0};
    if (!advice ||
        !reader_mapping(reader, advice, "\"advice\"", text_join(reader->arena, &ids, " ")))
        return;
    for (size_t id = 0; id < FINDING_IDS; id++) {
        const yaml_node_t *given = reader_get(reader, advice, finding_names[id]);
        const yaml_node_t *item;
        if (given && given->type != YAML_SEQUENCE_NODE)
            read_advice(reader, given, hints, id);
        else
            for (size_t i = 0; given && (item = reader_item(reader, given, i)); i++)
                read_advice(reader, item, hints, id);
    }
}
