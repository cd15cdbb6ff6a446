#include "sampling/long_pauses.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"

/* With a tick every 4 ms that takes four of them, which any pause of 16 ms has. */
#define SHORTEST_LONG_NS 9.5e6
#define FALSE_PAUSES_PER_S 1e-3
#define MOST_SIGHTINGS_NEEDED 250
#define MAX_UNCLEAR 3
#define MAX_STAYS 32
#define MAX_TRACKS 1024

void long_pauses_release(struct long_pauses *pauses)
{
    arena_release(&pauses->arena);
}

struct track *long_pauses_track(const struct long_pauses *pauses, uint32_t thread)
{
    vec_each(track, &pauses->tracks)
        if ((*track)->last.thread == thread)
            return *track;
    return NULL;
}

static bool starts_with(const struct path *path, const uint32_t *labels, size_t depth)
{
    return path->depth >= depth && memcmp(path->labels, labels, depth * sizeof(*labels)) == 0;
}

/* Books more time to the place and state of the last glimpse. */
static void extend(struct arena *arena, struct track *track, double ns)
{
    const struct path *path = &track->last.whereabouts.path;
    struct stay *stay = track->stays.len == MAX_STAYS ? track->stays.at : NULL;
    vec_each(known, &track->stays)
        if (known->path.depth == path->depth &&
            starts_with(&known->path, path->labels, path->depth))
            stay = known;
    (stay ?: vec_push(arena, &track->stays, {.path = *path}))->ns += ns;
    track->state_ns[track->last.state] += ns;
}

/*
 * Half the time in which a pause can have begun or ended, given its glimpse that is next to the
 * gap. If it ran on, there would have been a tick; if it did not, a poll.
 */
static double margin_ns(const struct long_pauses *pauses, const struct glimpse *inside,
                        uint64_t gap_ns)
{
    return (double)MIN(gap_ns, pauses->tick_ns * (inside->state == GCT_RUNNING ? 2 : 3) / 2) / 2;
}

static void end(struct long_pauses *pauses, struct track *track, const struct glimpse *after)
{
    if (!track->is_open)
        return;
    extend(&pauses->arena, track,
           margin_ns(pauses, &track->last, after ? after->time - track->last.time : UINT64_MAX));
    track->is_open = false;
    if (!track->last.pause_start) {
        pauses->on_end(pauses->context, track, after);
        return;
    }
    struct track **kept = &pauses->ended[pauses->ended_count++ % ENDED_TRACKS];
    *kept = *kept ?: arena_new(&pauses->arena, struct track);
    __typeof__(track->stays) spare = (*kept)->stays;
    **kept = *track;
    track->stays = spare;
}

const struct track *long_pauses_ended(struct long_pauses *pauses, uint32_t thread, uint64_t start)
{
    struct track *open = long_pauses_track(pauses, thread);
    if (open && open->last.pause_start == start)
        end(pauses, open, NULL);
    for (size_t i = 0; i < ENDED_TRACKS; i++)
        if (pauses->ended[i] && pauses->ended[i]->last.thread == thread &&
            pauses->ended[i]->last.pause_start == start)
            return pauses->ended[i];
    return NULL;
}

void call_weights_add(struct call_weights *weights, uint32_t label, uint64_t ticks)
{
    size_t place = 0;
    while (place + 1 < GCT_COUNTED_SITES && weights->counters[place].label &&
           weights->counters[place].label != label)
        place++;
    weights->counters[place].label = label;
    weights->counters[place].ticks += ticks;
}

static void weigh(struct call_weights *weights, const struct whereabouts *whereabouts)
{
    weights->ticks++;
    for (size_t i = 0; i < GCT_COUNTED_SITES && whereabouts->counters[i]; i++)
        call_weights_add(weights, whereabouts->counters[i], 1);
}

/* Two pauses with a glimpse outside any between them are known to be distinct. */
static void test_identity(struct long_pauses *pauses, struct track *track,
                          const struct glimpse *glimpse)
{
    if (glimpse->pause_start || glimpse->state != GCT_RUNNING)
        return;
    pauses->glimpses++;
    if (!glimpse->whereabouts.path.depth)
        return;
    pauses->in_pauses++;
    if (track->last_identity && !track->is_open) {
        pauses->distinct_pairs++;
        pauses->equal_pairs += glimpse->identity == track->last_identity;
    }
    track->last_identity = glimpse->identity;
}

static void begin(struct long_pauses *pauses, struct track *track, const struct glimpse *glimpse)
{
    double before_ns = margin_ns(pauses, glimpse, glimpse->time - track->last.time);
    track->before = track->last;
    track->first = track->last = *glimpse;
    track->start = glimpse->time - (uint64_t)before_ns;
    track->is_open = true;
    track->stays.len = 0;
    track->weights = (struct call_weights){0};
    memset(track->state_ns, 0, sizeof(track->state_ns));
    extend(&pauses->arena, track, before_ns);
}

/* Some instructions cannot be unwound from, as in a stub. One must not cut a pause in two. */
static bool is_passed_over(const struct long_pauses *pauses, struct track *track,
                           const struct glimpse *glimpse)
{
    bool may_go_on = pauses->has_exact_identity ? glimpse->identity == track->last.identity
                                                : track->last.time > track->first.time;
    track->unclear = glimpse->is_unclear ? track->unclear + 1 : 0;
    return track->is_open && may_go_on && track->unclear && track->unclear <= MAX_UNCLEAR;
}

void long_pauses_add(struct long_pauses *pauses, const struct glimpse *glimpse)
{
    struct track *track = long_pauses_track(pauses, glimpse->thread);
    if (!track && pauses->tracks.len < MAX_TRACKS)
        track = *vec_push(&pauses->arena, &pauses->tracks, arena_new(&pauses->arena, struct track));
    if (!track || glimpse->time <= track->last.time || is_passed_over(pauses, track, glimpse))
        return;
    test_identity(pauses, track, glimpse);
    bool is_inside = glimpse->whereabouts.path.depth;
    if (is_inside && track->is_open && glimpse->identity == track->last.identity &&
        glimpse->pause_start == track->last.pause_start) {
        double half_ns = (double)(glimpse->time - track->last.time) / 2;
        extend(&pauses->arena, track, half_ns);
        track->last = *glimpse;
        extend(&pauses->arena, track, half_ns);
    } else {
        end(pauses, track, glimpse);
        if (is_inside)
            begin(pauses, track, glimpse);
        track->last = *glimpse;
    }
    if (is_inside && glimpse->state == GCT_RUNNING)
        weigh(&track->weights, &glimpse->whereabouts);
}

void long_pauses_expire(struct long_pauses *pauses, uint64_t before)
{
    for (size_t i = pauses->tracks.len; i-- > 0;) {
        struct track *track = pauses->tracks.at[i];
        if (track->last.time >= before)
            continue;
        end(pauses, track, NULL);
        pauses->tracks.at[i] = pauses->tracks.at[--pauses->tracks.len];
        arena_drop(&pauses->arena, track->stays.at);
        arena_drop(&pauses->arena, track);
    }
}

uint64_t long_pauses_threshold_ns(const struct long_pauses *pauses)
{
    if (pauses->has_exact_identity || pauses->glimpses < 1)
        return (uint64_t)SHORTEST_LONG_NS;
    double tick_ns = (double)pauses->tick_ns,
           in_pause = (pauses->in_pauses + 1) / (pauses->glimpses + 2),
           goes_on = in_pause * (pauses->equal_pairs + 1) / (pauses->distinct_pairs + 2),
           steps = ceil(log(FALSE_PAUSES_PER_S * tick_ns / NS_PER_S / in_pause) / log(goes_on));
    return (uint64_t)fmax(SHORTEST_LONG_NS, (fmin(steps, MOST_SIGHTINGS_NEEDED) - 0.5) * tick_ns);
}

/* The stays under one span, which become the spans inside it. */
struct dividing {
    struct sighted_pause *pause;
    const struct track *track;
    uint8_t timed_depth; /* of the stays that belong to it */
    double scale;
    size_t room; /* for more records */
    uint32_t kind;
};

static bool belongs(const struct dividing *dividing, const struct stay *stay,
                    const uint32_t *labels, size_t depth)
{
    return stay->path.timed_depth == dividing->timed_depth &&
           starts_with(&stay->path, labels, depth);
}

static double time_under(const struct dividing *dividing, const uint32_t *labels, size_t depth)
{
    double ns = 0;
    vec_each(stay, &dividing->track->stays)
        ns += belongs(dividing, stay, labels, depth) ? stay->ns : 0;
    return ns;
}

/* Appends a span for each phase under the path, in the order first seen. Returns their total. */
static uint64_t add_children(struct dividing *dividing, const uint32_t *labels, uint8_t depth,
                             uint64_t start)
{
    uint64_t total = 0;
    vec_each(stay, &dividing->track->stays) {
        const struct path *path = &stay->path;
        bool is_new =
            belongs(dividing, stay, labels, depth) && path->depth > depth && dividing->room;
        for (const struct stay *other = dividing->track->stays.at; is_new && other < stay; other++)
            is_new = !belongs(dividing, other, path->labels, depth + 1U);
        if (!is_new)
            continue;
        dividing->room--;
        uint64_t duration =
            (uint64_t)(dividing->scale * time_under(dividing, path->labels, depth + 1U));
        uint64_t inside = add_children(dividing, path->labels, depth + 1, start + total);
        dividing->pause->records[dividing->pause->count++] =
            (struct gct_record){.start = start + total,
                                .duration = duration,
                                .self = gained(duration, inside),
                                .name = path->labels[depth],
                                .kind = dividing->kind,
                                .type = GCT_CELL_PHASE,
                                .depth = depth,
                                .role = GCT_ROLE_PAUSE,
                                .gate = path->regions[depth]->gate};
        total += duration;
    }
    return total;
}

/* The outermost one that any of its phases has. */
static uint32_t kind_by_regions(const struct track *track)
{
    for (size_t depth = 0; depth < GCT_MAX_DEPTH; depth++)
        vec_each(stay, &track->stays)
            if (depth < stay->path.depth && stay->path.regions[depth]->kind)
                return stay->path.regions[depth]->kind;
    return 0;
}

static struct gct_figures figures_of(const struct track *track)
{
    struct gct_figures figures = {0};
    const double *ns = track->state_ns;
    figures.at[GCT_RUN_QUEUE_NS] = (uint64_t)ns[GCT_QUEUED];
    figures.at[GCT_THROTTLED_NS] = (uint64_t)ns[GCT_THROTTLED];
    figures.at[GCT_BLOCKED_NS] = (uint64_t)ns[GCT_BLOCKED];
    figures.at[GCT_MINOR_FAULTS] = gained(track->last.minor_faults, track->first.minor_faults);
    figures.at[GCT_MAJOR_FAULTS] = gained(track->last.major_faults, track->first.major_faults);
    for (unsigned figure = GCT_RUN_QUEUE_NS; figure <= GCT_MAJOR_FAULTS; figure++)
        figures.known |= 1U << figure;
    return figures;
}

struct sighted_pause long_pause_found(const struct track *track, uint32_t kind, bool collects)
{
    struct sighted_pause pause = {.figures = figures_of(track)};
    const struct region *root = track->first.whereabouts.path.regions[0];
    struct dividing dividing = {&pause, track,           0,
                                1,      GCT_RECORDS - 2, kind ?: kind_by_regions(track)};
    uint64_t duration = add_children(&dividing, &root->label, 0, track->start);
    struct gct_record record = {.start = track->start,
                                .duration = duration,
                                .self = duration,
                                .kind = dividing.kind,
                                .cause =
                                    track->last.whereabouts.cause ?: track->first.whereabouts.cause,
                                .type = GCT_CELL_PAUSE,
                                .role = GCT_ROLE_PAUSE,
                                .gate = root->gate};
    pause.records[pause.count++] = record;
    record.type = GCT_CELL_COLLECTION;
    record.duration = record.self = 0;
    if (collects || root->collects)
        pause.records[pause.count++] = record;
    return pause;
}

struct sighted_pause long_pause_completed(const struct track *track,
                                          const struct gct_record *records, size_t count)
{
    /* Backwards, each parent comes before its children. */
    uint32_t paths[GCT_RECORDS][GCT_PATH_SLOTS], labels[GCT_PATH_SLOTS] = {0};
    for (size_t i = count; i-- > 0;) {
        if (records[i].type == GCT_CELL_PHASE || records[i].type == GCT_CELL_NONE)
            labels[records[i].depth % GCT_PATH_SLOTS] = records[i].name;
        memcpy(paths[i], labels, sizeof(labels));
    }
    struct sighted_pause pause = {0};
    struct dividing dividing = {&pause, track, .room = GCT_RECORDS - count};
    for (size_t i = 0; i < count; i++) {
        struct gct_record record = records[i];
        if (record.type == GCT_CELL_PHASE && record.unarmed) {
            dividing.timed_depth = record.depth % GCT_MAX_DEPTH + 1;
            dividing.kind = record.kind;
            dividing.scale = (double)record.self /
                             fmax(1, time_under(&dividing, paths[i], dividing.timed_depth));
            record.self = gained(
                record.self, add_children(&dividing, paths[i], dividing.timed_depth, record.start));
        }
        pause.is_timed[pause.count] = true;
        pause.records[pause.count++] = record;
    }
    return pause;
}
