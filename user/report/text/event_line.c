#include "report/text/event_line.h"

#include <jansson.h>

#include "base/text.h"
#include "base/units.h"

#define TEXT_PHASES 3
#define JSON_PHASES 8

void event_line_text(FILE *out, const struct process_stats *process,
                     const struct pause_event *pause)
{
    struct arena arena = {0};
    const char *line =
        arena_printf(&arena, "%s  %d/%d  %8s  %s",
                     human_time(process->started_unix_ns + pause->start_ns, 3).text, process->pid,
                     pause->thread, human_duration(pause->duration_ns).text,
                     pause->kind ?: (process->runtime ? "pause" : "span"));
    if (pause->cause)
        line = arena_printf(&arena, "%s (%s)", line, pause->cause);
    for (size_t i = 0; i < pause->phases.len && i < TEXT_PHASES; i++)
        line = arena_printf(&arena, "%s%s %s %s", line, i ? "," : " ",
                            text_basename(pause->phases.at[i].path),
                            human_duration(pause->phases.at[i].self_ns).text);
    fprintf(out, "%s%s\n", text_printable(&arena, line), pause->distorted ? "  [distorted]" : "");
    arena_release(&arena);
}

void open_pause_line_text(FILE *out, const struct process_stats *process,
                          const struct open_pause *pause)
{
    struct arena arena = {0};
    const char *line =
        arena_printf(&arena, "%s  %d/%d  %8s  %s  still open%s%s",
                     human_time(process->started_unix_ns + pause->start_ns, 3).text, process->pid,
                     pause->thread, human_duration(pause->elapsed_ns).text, pause->kind ?: "pause",
                     pause->phase ? ", in " : "", pause->phase ? text_basename(pause->phase) : "");
    fprintf(out, "%s\n", text_printable(&arena, line));
    arena_release(&arena);
}

static void write_json_line(FILE *out, json_t *line)
{
    json_dumpf(line, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(line);
}

static const char *valid_or_null(struct arena *arena, const char *text)
{
    return text ? text_valid(arena, text) : NULL;
}

void event_line_json(FILE *out, const struct process_stats *process,
                     const struct pause_event *pause)
{
    struct arena arena = {0};
    json_t *phases = json_array();
    for (size_t i = 0; i < pause->phases.len && i < JSON_PHASES; i++)
        json_array_append_new(
            phases, json_pack("{ss sI}", "path", text_valid(&arena, pause->phases.at[i].path),
                              "self_ns", (json_int_t)pause->phases.at[i].self_ns));
    json_t *line =
        json_pack("{ss ss si si ss? ss? sI sb so}", "event", "pause", "time",
                  human_time(process->started_unix_ns + pause->start_ns, 6).text, "pid",
                  process->pid, "thread", pause->thread, "kind", valid_or_null(&arena, pause->kind),
                  "cause", valid_or_null(&arena, pause->cause), "duration_ns",
                  (json_int_t)pause->duration_ns, "distorted", pause->distorted, "phases", phases);
    write_json_line(out, line);
    arena_release(&arena);
}

void open_pause_line_json(FILE *out, const struct process_stats *process,
                          const struct open_pause *pause)
{
    struct arena arena = {0};
    json_t *line = json_pack(
        "{ss ss si si ss? sI ss?}", "event", "open_pause", "time",
        human_time(process->started_unix_ns + pause->start_ns, 6).text, "pid", process->pid,
        "thread", pause->thread, "kind", valid_or_null(&arena, pause->kind), "elapsed_ns",
        (json_int_t)pause->elapsed_ns, "phase", valid_or_null(&arena, pause->phase));
    write_json_line(out, line);
    arena_release(&arena);
}
