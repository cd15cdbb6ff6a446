#include "support/saved.h"

#include <stdlib.h>
#include <string.h>

#include "support/trace.h"

static const char *without_folders(const char *command)
{
    const char *kept = "";
    char *rest = format("%s", command);

    for (const char *word; (word = strsep(&rest, " "));)
        kept = format("%s %s", kept, word[0] == '/' ? strrchr(word, '/') + 1 : word);
    return kept + 1;
}

void saved_offer(json_t *recording)
{
    static unsigned count;
    const char *folder = getenv("GCTRACE_TEST_SAVE_IN");

    if (!folder)
        return;
    json_t *copy = json_deep_copy(recording), *process = only_process(copy);

    for (words key = WORDS("findings", "assessment", "events"); *key; key++)
        json_object_del(process, *key);
    json_object_set_new(process, "command",
                        json_string(without_folders(string_at(process, "command"))));
    const char *file = format("%s/%s-%s-%u.json", folder, criterion_current_suite->name,
                              criterion_current_test->name, ++count);

    cr_assert(json_dump_file(copy, file, JSON_COMPACT) == 0, "cannot write %s", file);
}

const char *saved_path(const char *name)
{
    return format("tests/recordings/%s.json", name);
}

json_t *saved_process(const char *name)
{
    const char *file = saved_path(name);

    /* Conclusions in the file could be passed on without any rule being tried. */
    assert_lacks(read_text(file), "\"findings\"");
    return only_process(parse_json(run_ok(GCTRACE("report", "-f", "json", file))));
}
