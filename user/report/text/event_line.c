#include "report/text/event_line.h"

#include <jansson.h>

#include "base/text.h"
#include "base/units.h"
#include "report/common/evidence_words.h"

#define TEXT_PHASES 3
#define JSON_PHASES 8

static const char *with_notes(struct arena *arena, const char *line, string_vec notes)
{
    return notes.len ? arena_printf(arena, "%s; %s", line, text_join(arena, &notes, ", ")) : line;
}

void event_line_text(FILE *out, const struct process_labels *process,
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
    line = with_notes(&arena, line, words_waiting(&arena, &pause->time));
    line = with_notes(&arena, line, words_pause_heap(&arena, pause));
    fprintf(out, "%s%s\n", text_printable(&arena, line), pause->distorted ? "  [distorted]" : "");
    arena_release(&arena);
}

void open_pause_line_text(FILE *out, const struct process_labels *process,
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

static json_t *count_if(bool known, uint64_t count)
{
    return known ? json_integer((json_int_t)count) : json_null();
}

static json_t *time_of(const struct pause_time *time)
{
    bool known = time->has_times;
    return json_pack("{so so so so sI sI so}", "on_cpu_ns", count_if(known, time->on_cpu_ns),
                     "run_queue_ns", count_if(known, time->run_queue_ns), "throttled_ns",
                     count_if(known, time->throttled_ns), "blocked_ns",
                     count_if(known, time->blocked_ns), "minor_faults",
                     (json_int_t)time->minor_faults, "major_faults", (json_int_t)time->major_faults,
                     "helper_cpu_ns", count_if(time->helped_ns, time->helper_cpu_ns));
}

static void add_count(json_t *line, const char *name, bool known, uint64_t count)
{
    if (known)
        json_object_set_new(line, name, json_integer((json_int_t)count));
}

/* Under the names that they have in a recording. */
static void add_figures(json_t *line, const struct pause_event *pause)
{
    json_object_set_new(line, "pause_time", pause->has_time ? time_of(&pause->time) : json_null());
    add_count(line, "heap_before_bytes", pause->heap_before_bytes, pause->heap_before_bytes);
    add_count(line, "heap_after_bytes", pause->heap_after_bytes, pause->heap_after_bytes);
    add_count(line, "heap_capacity_bytes", pause->heap_capacity_bytes, pause->heap_capacity_bytes);
    add_count(line, "collected_objects", pause->has_collected, pause->collected_objects);
    if (pause->mixed)
        json_object_set_new(line, "mixed", json_true());
    if (pause->evacuation_failed)
        json_object_set_new(line, "evacuation_failed", json_true());
}

void event_line_json(FILE *out, const struct process_labels *process,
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
    add_figures(line, pause);
    write_json_line(out, line);
    arena_release(&arena);
}

void open_pause_line_json(FILE *out, const struct process_labels *process,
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
