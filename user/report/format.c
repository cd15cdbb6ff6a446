#include "report/format.h"

#include "base/text.h"
#include "metrics/prometheus.h"
#include "recording/recording.h"
#include "report/flame/flame.h"
#include "report/html/html.h"
#include "report/text/table.h"
#include "report/timeline.h"

static void write_recording(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    recording_write(out, snapshot, style->one_line);
}

static void write_metrics(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    (void)style;
    prometheus_write(out, snapshot);
}

/* The first is the default, and the last extension that matches counts. */
static const struct format formats[] = {
    {"table", {".txt"}, table_write, false},
    {"json", {".json", ".jsonl"}, write_recording, true},
    {"prometheus", {".prom"}, write_metrics, false},
    {"folded", {".folded"}, folded_write, false},
    {"pprof", {".pprof", ".pb.gz"}, pprof_write, false},
    {"trace", {".trace", ".trace.json"}, timeline_write, true},
    {"html", {".html"}, html_write, true},
};

static const struct format *by_extension(const char *path)
{
    const struct format *match = formats;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++)
            if (text_has_extension(path, format->extensions[i]))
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
