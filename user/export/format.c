#include "export/format.h"

#include "base/text.h"
#include "export/folded.h"
#include "export/html.h"
#include "export/pprof.h"
#include "export/prometheus.h"
#include "export/recording.h"
#include "export/table.h"
#include "export/trace_json.h"

/* The first is the default, and the last extension that matches counts. */
static const struct format formats[] = {
    {"table", {".txt"}, table_write, false},
    {"json", {".json", ".jsonl"}, recording_write, true},
    {"prometheus", {".prom"}, prometheus_write, false},
    {"folded", {".folded"}, folded_write, false},
    {"pprof", {".pprof", ".pb.gz"}, pprof_write, false},
    {"trace", {".trace", ".trace.json"}, trace_json_write, true},
    {"html", {".html"}, html_write, true},
};

static const struct format *by_extension(const char *path)
{
    const struct format *match = formats;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++)
            if (text_ends(path, format->extensions[i]))
                match = format;
    return match;
}

const struct format *format_choose(const char *name, const char *path, struct error *error)
{
    if (!name)
        return path ? by_extension(path) : formats;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equal(name, formats[i].name))
            return &formats[i];

    struct arena arena = {0};
    string_vec names = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        vec_push(&arena, &names, formats[i].name);
    error_set(error, 0, "unknown format '%s'", name);
    error_advise(error, "choose one of: %s", text_join(&arena, &names, ", "));
    arena_release(&arena);
    return NULL;
}
