/*
 * A viewer needs the slices of one track to nest exactly. So slices are sorted into groups (the
 * pauses, one thread's spans, or one phase that can change threads), each with enough tracks.
 */
#include "report/timeline.h"

#include <inttypes.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"

/* Linux gives no thread an id this high. */
#define FIRST_MADE_UP_THREAD (1 << 22)

enum group {
    GROUP_PAUSES,
    GROUP_THREAD,
    GROUP_KEYED,
};

struct slice {
    enum group group;
    uint64_t start_ns, end_ns;
    const struct pause_event *pause; /* in GROUP_PAUSES */
    const struct span_event *span;   /* in the others */
};

struct track {
    int thread;
    u64_vec open_until; /* outermost first */
};

typedef VEC(struct slice) slice_vec;
typedef VEC(struct track) track_vec;

struct timeline {
    FILE *out;
    const char *line_end;
    size_t written;
    int made_up_threads;
    struct arena arena; /* this and the members below last for one process */
    const struct process_stats *process;
    uint64_t origin_ns;
};

static void put_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ",\"%s\":", key);
    quote_json(out, text);
}

static void put_microseconds(FILE *out, const char *key, uint64_t ns)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

static void open_event(struct timeline *timeline, char type, int thread, const char *name)
{
    fprintf(timeline->out, "%s%s{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d",
            timeline->written++ ? "," : "", timeline->line_end, type, timeline->process->labels.pid,
            thread);
    put_text(timeline->out, "name", name);
}

static void write_name(struct timeline *timeline, const char *what, int thread, const char *name)
{
    open_event(timeline, 'M', thread, what);
    fputs(",\"args\":{\"name\":", timeline->out);
    quote_json(timeline->out, name);
    fputs("}}", timeline->out);
}

static void write_slice(struct timeline *timeline, int thread, const struct slice *slice)
{
    FILE *out = timeline->out;
    const struct pause_event *pause = slice->pause;
    const struct span_event *span = slice->span;
    const char *unnamed = timeline->process->labels.runtime ? "pause" : "span";
    open_event(timeline, 'X', thread, pause ? pause->kind ?: unnamed : text_basename(span->path));
    put_text(out, "cat", pause ? "pause" : "phase");
    put_microseconds(out, "ts", timeline->origin_ns + slice->start_ns);
    put_microseconds(out, "dur", slice->end_ns - slice->start_ns);
    fputs(",\"args\":{\"kind\":", out);
    quote_json(out, pause ? pause->kind : span->kind);
    if (pause) {
        put_text(out, "cause", pause->cause);
        fprintf(out, ",\"thread\":%d", pause->thread);
    } else {
        put_text(out, "path", span->path);
        put_text(out, "role", role_names[span->role]);
    }
    fputs((pause ? pause->distorted : span->distorted) ? ",\"distorted\":true}}" : "}}", out);
}

static int by_group(const struct slice *a, const struct slice *b)
{
    if (a->group != b->group || a->group == GROUP_PAUSES)
        return ORDER(a->group, b->group);
    return a->group == GROUP_THREAD ? ORDER(a->span->thread, b->span->thread)
                                    : text_order(a->span->path, b->span->path);
}

static int parents_first(const void *first, const void *second)
{
    const struct slice *a = first, *b = second;
    int order = by_group(a, b) ?: ORDER(a->start_ns, b->start_ns) ?: ORDER(b->end_ns, a->end_ns);
    if (order)
        return order;
    if (a->pause)
        return ORDER(a->pause->thread, b->pause->thread);
    return text_order(a->span->path, b->span->path) ?: ORDER(a->span, b->span);
}

static struct slice pause_slice(const struct pause_event *pause)
{
    return (struct slice){GROUP_PAUSES, pause->start_ns, pause->start_ns + pause->duration_ns,
                          pause, NULL};
}

static bool is_listed(const struct events *events, const struct pause_event *worst)
{
    vec_each(pause, &events->pauses)
        if (pause->start_ns == worst->start_ns && pause->thread == worst->thread)
            return true;
    return false;
}

static slice_vec sorted_slices(struct arena *arena, const struct events *events)
{
    slice_vec slices = {0};
    vec_each(pause, &events->pauses)
        vec_push(arena, &slices, pause_slice(pause));
    vec_each(pause, &events->worst)
        if (!is_listed(events, pause))
            vec_push(arena, &slices, pause_slice(pause));
    vec_each(span, &events->spans)
        vec_push(arena, &slices,
                 {span->thread ? GROUP_THREAD : GROUP_KEYED, span->start_ns,
                  span->start_ns + span->duration_ns, NULL, span});
    vec_sort(&slices, parents_first);
    return slices;
}

/* Closes ended slices, and says whether this one fits. Only a thread's slices may nest. */
static bool advance_and_fit(struct track *track, const struct slice *slice)
{
    u64_vec *open = &track->open_until;
    while (open->len && open->at[open->len - 1] <= slice->start_ns)
        open->len--;
    return !open->len || (slice->group == GROUP_THREAD && slice->end_ns <= open->at[open->len - 1]);
}

static const char *group_name(struct timeline *timeline, const struct slice *slice)
{
    if (slice->group == GROUP_PAUSES)
        return timeline->process->labels.runtime ? "GC pauses" : "outermost spans";
    if (slice->group == GROUP_KEYED)
        return arena_printf(&timeline->arena, "%s (any thread)", slice->span->path);
    return slice->span->thread == timeline->process->labels.pid ? "main thread" : "thread";
}

static struct track *find_track(struct timeline *timeline, track_vec *tracks,
                                const struct slice *slice)
{
    vec_each(track, tracks)
        if (advance_and_fit(track, slice))
            return track;
    const char *name = group_name(timeline, slice);
    if (tracks->len && slice->group == GROUP_THREAD)
        name = arena_printf(&timeline->arena, "thread %d", slice->span->thread);
    if (tracks->len)
        name = arena_printf(&timeline->arena, "%s #%zu", name, tracks->len + 1);
    int thread = slice->group == GROUP_THREAD && !tracks->len
                     ? slice->span->thread
                     : FIRST_MADE_UP_THREAD + timeline->made_up_threads++;
    write_name(timeline, "thread_name", thread, name);
    return vec_push(&timeline->arena, tracks, {.thread = thread});
}

static void write_slices(struct timeline *timeline)
{
    slice_vec slices = sorted_slices(&timeline->arena, &timeline->process->events);
    track_vec tracks = {0};
    vec_each(slice, &slices) {
        if (slice != slices.at && by_group(slice - 1, slice) != 0)
            tracks.len = 0;
        struct track *track = find_track(timeline, &tracks, slice);
        vec_push(&timeline->arena, &track->open_until, slice->end_ns);
        write_slice(timeline, track->thread, slice);
    }
}

static void write_note(struct timeline *timeline, uint64_t at_ns, const char *text)
{
    open_event(timeline, 'i', timeline->process->labels.pid, text);
    put_microseconds(timeline->out, "ts", timeline->origin_ns + at_ns);
    fputs(",\"cat\":\"note\",\"s\":\"p\"}", timeline->out);
}

/* Returns whether anything is left out. */
static bool write_notes(struct timeline *timeline)
{
    struct arena *arena = &timeline->arena;
    const struct events *events = &timeline->process->events;
    uint64_t lost = timeline->process->lost[GCT_EVENTS_DROPPED];
    size_t before = timeline->written;
    if (!events->recorded)
        write_note(timeline, 0, "No events were recorded");
    if (events->recorded && events->complete_until_ns != UINT64_MAX)
        write_note(timeline, events->complete_until_ns,
                   "Too many events: from here on, only the worst pauses are shown");
    if (events->min_pause_ns)
        write_note(timeline, 0,
                   arena_printf(arena, "Collections shorter than %s are left out",
                                human_duration(events->min_pause_ns).text));
    if (lost)
        write_note(timeline, 0, arena_printf(arena, "Events lost: %s", human_count(lost).text));
    return timeline->written > before;
}

void timeline_write(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    struct timeline timeline = {.out = out, .line_end = style->one_line ? "" : "\n"};
    /* An interval starts after its processes do, and their events count from their own start. */
    uint64_t zero_unix_ns = snapshot->started_unix_ns;
    vec_each(process, &snapshot->processes)
        if (process->labels.started_unix_ns && process->labels.started_unix_ns < zero_unix_ns)
            zero_unix_ns = process->labels.started_unix_ns;

    fputs("{\"traceEvents\":[", out);
    vec_each(process, &snapshot->processes) {
        timeline.process = process;
        timeline.origin_ns =
            process->labels.started_unix_ns ? process->labels.started_unix_ns - zero_unix_ns : 0;
        bool partial = write_notes(&timeline);
        write_name(&timeline, "process_name", process->labels.pid,
                   arena_printf(&timeline.arena, "%s%s", process->labels.name ?: "process",
                                partial ? " (partial)" : ""));
        write_slices(&timeline);
        arena_release(&timeline.arena);
    }
    fprintf(out, "%s],\"displayTimeUnit\":\"ns\",\"otherData\":{\"started\":\"%s\"}}\n",
            timeline.line_end, human_time(zero_unix_ns, 9).text);
}
