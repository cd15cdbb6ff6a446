/* Single pauses and spans, from the kernel's batches of records: for --events and recordings. */
#include <string.h>

#include "base/set.h"
#include "base/units.h"
#include "gctrace/events.h"
#include "model/phase_figures.h"
#include "modes/mode.h"

#define POLL_NS (50 * NS_PER_MS)
#define ANNOUNCED_AFTER_NS NS_PER_S
#define KEPT_FIGURES 32
#define MAX_RECENT 512

struct recent_span {
    struct span_event span;
    uint64_t self_ns;
    const char *self_path; /* under which that time is shown */
};

struct known_path {
    uint32_t labels[GCT_PATH_SLOTS]; /* 0 past its end */
    const char *text, *unarmed_text;
};

/* One target. */
struct batch_reader {
    struct arena arena; /* owns the events */
    const struct mode_target *target;
    const struct event_options *options;
    uint64_t announced_until_ns; /* long pauses that began before it have been announced */
    struct events events;
    struct set paths;               /* so that each is spelled out once */
    VEC(struct recent_span) recent; /* candidates for the breakdown of pauses still to come */
    struct gct_pause_figures figures[KEPT_FIGURES]; /* of the latest pauses, in a ring */
    size_t figure_count;
};

static int by_labels(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(((struct known_path *)0)->labels));
}

static const struct known_path *spell(struct batch_reader *reader, const uint32_t *labels,
                                      uint32_t depth)
{
    struct known_path key = {0};
    memcpy(key.labels, labels, depth * sizeof(*labels));
    const struct known_path *known = set_find(&reader->paths, &key);
    if (known)
        return known;
    struct known_path *fresh = arena_new(&reader->arena, struct known_path);
    *fresh = key;
    fresh->text = reader->target->path(&reader->arena, reader->target->owner, labels, depth);
    fresh->unarmed_text = arena_printf(&reader->arena, "%s/" NOT_ARMED, fresh->text);
    return set_add(&reader->paths, fresh);
}

static const char *spell_label(struct batch_reader *reader, uint32_t label)
{
    return label ? spell(reader, &label, 1)->text : NULL;
}

static uint64_t start_of(const struct batch_reader *reader, const struct gct_record *record)
{
    return gained(record->start, *reader->target->began);
}

static void add_span(struct batch_reader *reader, const struct gct_batch *batch,
                     const struct gct_record *record, const struct known_path *path)
{
    struct span_event span = {start_of(reader, record),
                              record->duration,
                              batch->keyed ? 0 : (int)batch->thread,
                              path->text,
                              spell_label(reader, record->kind),
                              record->role % GCT_ROLES,
                              record->distorted};
    if (!reader->options->keeps_none)
        events_add_span(&reader->arena, &reader->events, &span);
    if (reader->recent.len == MAX_RECENT) {
        reader->recent.len = MAX_RECENT / 2;
        memmove(reader->recent.at, reader->recent.at + MAX_RECENT / 2,
                MAX_RECENT / 2 * sizeof(*reader->recent.at));
    }
    span.thread = (int)batch->thread;
    vec_push(&reader->arena, &reader->recent,
             {span, record->self, record->unarmed ? path->unarmed_text : path->text});
}

static int largest_first(const void *a, const void *b)
{
    return ORDER(((const struct phase_time *)b)->self_ns, ((const struct phase_time *)a)->self_ns);
}

/* A keyed pause's spans start on the real clock, so they can end `probe_ns` after it. */
static void add_breakdown(struct arena *arena, const struct batch_reader *reader,
                          struct pause_event *pause, uint64_t probe_ns)
{
    vec_each(recent, &reader->recent) {
        const struct span_event *span = &recent->span;
        if (span->thread != pause->thread || span->start_ns < pause->start_ns ||
            span->start_ns + span->duration_ns > pause->start_ns + pause->duration_ns + probe_ns)
            continue;
        struct phase_time *sum = NULL;
        vec_each(phase, &pause->phases)
            sum = phase->path == recent->self_path ? phase : sum;
        if (!sum)
            sum = vec_push(arena, &pause->phases, {recent->self_path, 0});
        sum->self_ns += recent->self_ns;
    }
    vec_sort(&pause->phases, largest_first);
}

/* Figures arrive before the record of their pause, so they are kept until that is read. */
static void keep_figures(struct batch_reader *reader, const struct gct_pause_figures *figures)
{
    struct gct_pause_figures *kept = &reader->figures[reader->figure_count++ % KEPT_FIGURES];
    *kept = *figures;
    for (size_t figure = 0; figure < GCT_FIGURES; figure++)
        kept->figures.at[figure] *= figures->figures.known >> figure & 1;
}

static void add_figures(const struct batch_reader *reader, struct pause_event *pause,
                        uint64_t start)
{
    for (size_t i = 0; i < KEPT_FIGURES; i++) {
        const struct gct_pause_figures *kept = &reader->figures[i];
        if (kept->start != start || (int)kept->batch.thread != pause->thread)
            continue;
        const __u64 *at = kept->figures.at;
        pause->has_time = true;
        pause->time = pause_time_of(&kept->figures, pause->duration_ns);
        pause->time.has_times = !reader->target->shared->waits_unknown;
        pause->time.is_parallel = reader->target->shared->is_parallel;
        pause->heap_before_bytes = at[GCT_HEAP_BEFORE];
        pause->heap_after_bytes = at[GCT_HEAP_AFTER];
        pause->heap_capacity_bytes = at[GCT_HEAP_CAPACITY];
        pause->has_collected = kept->figures.known >> GCT_COLLECTED & 1;
        pause->collected_objects = at[GCT_COLLECTED];
        pause->mixed = at[GCT_MIXED];
        pause->evacuation_failed = at[GCT_EVACUATION_FAILED];
    }
}

static bool is_pause(const struct process_labels *process, const struct gct_record *record)
{
    return record->type == GCT_CELL_PAUSE ||
           (record->type == GCT_CELL_PHASE && !process->runtime && !record->depth);
}

static void read_records(struct batch_reader *reader, const struct gct_batch *batch,
                         const struct gct_record *records, size_t count)
{
    /* Backwards, each parent comes before its children. */
    const struct known_path *paths[GCT_RECORDS] = {0};
    uint32_t labels[GCT_PATH_SLOTS];
    memcpy(labels, batch->open, sizeof(labels));
    for (size_t i = count; i-- > 0;) {
        if (records[i].type != GCT_CELL_PHASE && records[i].type != GCT_CELL_NONE)
            continue;
        uint32_t depth = records[i].depth % GCT_PATH_SLOTS;
        labels[depth] = records[i].name;
        paths[i] = spell(reader, labels, depth + 1);
    }
    for (size_t i = 0; i < count; i++)
        if (records[i].type == GCT_CELL_PHASE && paths[i])
            add_span(reader, batch, &records[i], paths[i]);

    struct process_labels process = reader->target->labels(reader->target->owner);
    for (const struct gct_record *record = records; record < records + count; record++) {
        if (!is_pause(&process, record) || record->duration < reader->events.min_pause_ns)
            continue;
        struct arena scratch = {0};
        struct pause_event pause = {.start_ns = start_of(reader, record),
                                    .duration_ns = record->duration,
                                    .thread = (int)batch->thread,
                                    .kind = spell_label(reader, record->kind),
                                    .cause = spell_label(reader, record->cause),
                                    .distorted = record->distorted};
        add_breakdown(&scratch, reader, &pause, batch->keyed ? record->probe : 0);
        add_figures(reader, &pause, record->start);
        if (!reader->options->keeps_none)
            events_add_pause(&reader->arena, &reader->events, &pause);
        if (reader->options->on_pause)
            reader->options->on_pause(reader->options->context, &process, &pause);
        arena_release(&scratch);
    }
}

static int open_ring(const struct mode_run *run)
{
    return engine_send_events(run->host->engine, run->host->events.min_pause_ns);
}

static void on_batch(void *reader, const void *data, size_t size)
{
    const struct gct_batch *batch = data;
    if (batch->has_figures) {
        keep_figures(reader, data);
        return;
    }
    read_records(reader, batch, (const struct gct_record *)(batch + 1),
                 (size - sizeof(*batch)) / sizeof(struct gct_record));
}

static void announce_long_pauses(void *state)
{
    struct batch_reader *reader = state;
    const struct event_options *options = reader->options;
    const struct mode_target *target = reader->target;
    if (!options->on_long_pause)
        return;
    struct arena scratch = {0};
    open_pause_vec pauses = target->open_pauses(&scratch, target->owner);
    vec_each(pause, &pauses) {
        if (pause->elapsed_ns < ANNOUNCED_AFTER_NS || pause->elapsed_ns < options->min_pause_ns ||
            pause->start_ns < reader->announced_until_ns)
            continue;
        reader->announced_until_ns = pause->start_ns + 1;
        struct process_labels labels = target->labels(target->owner);
        options->on_long_pause(options->context, &labels, pause);
    }
    arena_release(&scratch);
}

static void *begin(const struct mode_start *start, struct error *error)
{
    (void)error;
    const struct event_options *options = &start->run->host->events;
    return arena_new_owner(struct batch_reader, .target = start->target, .options = options,
                           .paths.compare = by_labels,
                           .events = {.recorded = true,
                                      .min_pause_ns = options->min_pause_ns,
                                      .complete_until_ns = UINT64_MAX});
}

static void collect(void *state, struct arena *arena, struct process_stats *stats)
{
    const struct batch_reader *reader = state;
    stats->events = events_since(arena, &reader->events, 0);
}

static void end(void *state)
{
    struct batch_reader *reader = state;
    set_release(&reader->paths);
    arena_release(&reader->arena);
}

const struct mode events_mode = {
    .ring = {.open = open_ring,
             .least_size = sizeof(struct gct_batch),
             .serial_offset = offsetof(struct gct_batch, serial),
             .period_ns = POLL_NS,
             .on_record = on_batch,
             .on_period = announce_long_pauses},
    .begin = begin,
    .collect = collect,
    .end = end,
};
