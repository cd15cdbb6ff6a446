#include "report/diff.h"

#include "base/text.h"
#include "report/html/html.h"

static const struct {
    const char *name, *extension;
    diff_writer *write;
} formats[] = {
    {"table", ".txt", diff_write_table},
    {"json", ".json", diff_write_json},
    {"markdown", ".md", diff_write_markdown},
    {"html", ".html", html_write_diff},
};

diff_writer *diff_choose(const char *name, const char *path, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (name ? text_equal(name, formats[i].name)
                 : path && text_has_extension(path, formats[i].extension))
            return formats[i].write;
    if (!name)
        return diff_write_table;
    error_set(error, 0, "a comparison has no format '%s'", name);
    error_advise(error, "choose one of: table, json, markdown, html");
    return NULL;
}
