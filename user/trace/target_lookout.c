#include "trace/target_lookout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "trace/live_code.h"
#include "trace/target_unseen.h"
#include "unwind/unwinder.h"

#define MAX_FRAMES 128
/* Polls come at random, so that no program can keep in step with them. */
#define LEAST_POLL_NS 3e6
#define MOST_POLL_NS 6e6
/* A thread that has been in no sighting for so long has exited. */
#define FORGET_AFTER_NS NS_PER_S
/* The bytes of its callers' frames that go into a pause's fingerprint. */
#define CALLERS_BYTES 384
/* Beyond this, the reports cannot say that no pause of 20 ms was missed. */
#define USEFUL_THRESHOLD_NS (14 * NS_PER_MS)

struct watch_post {
    struct arena arena;
    struct target *target;
    struct process process; /* borrowed from the tracee, which outlives the post */
    struct lookout lookout;
    struct long_pauses pauses;
    region_map regions;
    /* Sets of essential gates. */
    uint32_t pausing;          /* with pauses */
    uint32_t with_phases;      /* whose inner phases all have regions */
    uint32_t with_roots;       /* whose outer ones do too */
    uint32_t unprobed;         /* that are out, or have only windows */
    struct unwinder *unwinder; /* once it is needed */
    size_t kind_words;         /* their place in a sighting's words */
    uint64_t poll_at, polled_at, polled_sum;
    uint64_t sum; /* of the runtime's counters, at the latest sighting */
};

static bool has_region(const region_map *regions, const struct gct_op *op)
{
    vec_each(mapped, regions)
        if (mapped->region.type == REGION_SPAN && mapped->region.rule == op->rule)
            return true;
    return false;
}

/* A phase without a region would pass for its parent, so its gate is left to windows. */
static void find_watchable_gates(struct watch_post *post)
{
    uint32_t roots = 0, lacking = 0;
    vec_each(mapped, &post->target->program.mapped) {
        vec_each(site, &mapped->plan->sites) {
            vec_each(op, &site->ops) {
                post->pausing |=
                    (uint32_t)(op->role == GCT_ROLE_PAUSE || op->action == GCT_PAUSE_BEGIN)
                    << op->gate;
                if (op->action != GCT_BEGIN && op->action != GCT_STEP)
                    continue;
                bool is_pause = op->role == GCT_ROLE_PAUSE && !op->key.size;
                roots |= (uint32_t)(!op->within && is_pause) << op->gate;
                lacking |= (uint32_t)!has_region(&post->regions, op) << op->gate;
            }
        }
    }
    post->pausing &= GCT_ESSENTIAL_GATES;
    post->with_phases = roots & GCT_ESSENTIAL_GATES & ~(lacking >> 1);
    post->with_roots = post->with_phases & ~lacking;
}

static uint64_t mixed(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x100000001b3;
}

/* The callers' registers and frames stand still in a pause, and have moved on by the next. */
static uint64_t fingerprint(struct unwinder *unwinder, const struct captured *thread,
                            size_t root_frame)
{
    uint64_t frames[MAX_FRAMES], hash = 0;
    struct walk walk = unwinder_walk(unwinder, thread, frames, root_frame + 1);
    for (size_t reg = 0; reg < GCT_GENERAL_REGS; reg++)
        hash = mixed(hash, arch->preserved >> reg & 1 ? walk.last.regs[reg] : 0);
    size_t frame = walk.last.regs[arch->stack_pointer] - thread->regs[arch->stack_pointer];
    for (size_t at = frame; at < frame + CALLERS_BYTES && at < thread->stack_size; at++)
        hash = mixed(hash, thread->stack[at]);
    return hash;
}

static void read_stack(struct watch_post *post, const struct gct_sighting *sighting,
                       const uint8_t *pages, struct glimpse *glimpse)
{
    struct captured thread = {.pc = sighting->pc,
                              .stack = pages + sighting->start,
                              .stack_size = gained(sighting->end, sighting->start)};
    memcpy(thread.regs, sighting->regs, sizeof(thread.regs));
    struct path *timed = &glimpse->whereabouts.path;
    timed->depth = timed->timed_depth = sighting->depth % GCT_PATH_SLOTS;
    memcpy(timed->labels, sighting->names, timed->depth * sizeof(*timed->labels));
    memcpy(timed->rules, sighting->rules, timed->depth * sizeof(*timed->rules));
    if (!timed->depth && !regions_may_have_pause(&post->regions, &thread))
        return;
    struct error ignored;
    if (!post->unwinder)
        post->unwinder = unwinder_new(
            &post->process, &post->target->program.modules->planner->debug_directories, &ignored);
    if (!post->unwinder)
        return;
    uint64_t frames[MAX_FRAMES];
    struct walk walk = unwinder_walk(post->unwinder, &thread, frames, MAX_FRAMES);
    glimpse->whereabouts = whereabouts_of(&post->regions, frames, walk.depth, timed);
    const struct path *path = &glimpse->whereabouts.path;
    glimpse->is_unclear = !path->depth && !walk.is_complete;
    if (sighting->pause_start || !path->depth)
        return;
    /* A pause that has probes is theirs, even if it was sighted just before their first hit. */
    if (!((post->with_roots & post->unprobed) >> path->regions[0]->gate & 1))
        glimpse->whereabouts = (struct whereabouts){0};
    else if (!post->pauses.has_exact_identity)
        glimpse->identity += fingerprint(post->unwinder, &thread, glimpse->whereabouts.root_frame);
}

static void on_sighting(void *context, const struct gct_sighting *sighting, const uint8_t *pages)
{
    struct watch_post *post = context;
    struct target *target = post->target;
    bool has_words = sighting->has_words;
    struct glimpse glimpse = {.time = sighting->time,
                              .thread = sighting->thread,
                              .state = sighting->state % GCT_THREAD_STATES,
                              .pause_start = sighting->pause_start,
                              .minor_faults = sighting->minor_faults,
                              .major_faults = sighting->major_faults};
    memcpy(glimpse.words, sighting->words, sizeof(glimpse.words));
    if (has_words) {
        own_count_note(&target->own_count, glimpse.words, glimpse.time);
        post->sum = own_count_sum(&target->own_count, glimpse.words);
    }
    glimpse.identity = has_words && !glimpse.pause_start ? post->sum : 0;
    const struct track *track = long_pauses_track(&post->pauses, glimpse.thread);
    if (sighting->copy == GCT_NEW_STACK)
        read_stack(post, sighting, pages, &glimpse);
    /* The runtime's state can show that a pause goes on where its stack is too deep to. */
    bool goes_on = sighting->copy == GCT_NEW_STACK && !glimpse.whereabouts.path.depth &&
                   target->shared->watching.flag_address && track && track->is_open &&
                   track->last.identity == glimpse.identity;
    if (track && (sighting->copy == GCT_SAME_STACK || goes_on)) {
        glimpse.whereabouts = track->last.whereabouts;
        glimpse.identity = track->last.identity;
        glimpse.is_unclear = false;
    }
    target->is_waking |= target->is_dormant && (!has_words || glimpse.whereabouts.path.depth ||
                                                post->sum != post->polled_sum);
    long_pauses_add(&post->pauses, &glimpse);
}

static void report(struct target *target, uint32_t thread, const struct sighted_pause *pause)
{
    unseen_add_pause(target, pause);
    struct gct_pause_figures figures = {
        {.serial = target->shared->serial, .thread = thread, .has_figures = true},
        pause->records[pause->count - 1].start,
        pause->figures};
    if (pause->figures.known)
        modes_deliver(target->modes, MODE_EVENTS, &figures, sizeof(figures));
    struct {
        struct gct_batch batch;
        struct gct_record records[GCT_RECORDS];
    } event = {.batch = {.serial = target->shared->serial, .thread = thread}};
    for (size_t i = 0; i < pause->count; i++) {
        event.records[i] = pause->records[i];
        event.records[i].unarmed = false;
        event.records[i].cause = event.records[i].cause ?: target->shared->causes.usual;
    }
    modes_deliver(target->modes, MODE_EVENTS, &event,
                  sizeof(event.batch) + pause->count * sizeof(*event.records));
}

/* A runtime counts a collection as it begins, or as it ends. `*has_counted` says if it was the
 * first. */
static const char *kind_of(const struct watch_post *post, const struct track *track,
                           const struct glimpse *after, bool *has_counted)
{
    const struct target *target = post->target;
    const struct own_count *own = &target->own_count;
    const struct runtime *runtime = runtime_named(target->program.profile->name);
    *has_counted = false;
    if (!target->shared->watching.addresses[0] ||
        !(own->counters.has_every_kind || track->first.whereabouts.path.regions[0]->collects))
        return NULL;
    if (own->counters.kind_words.len)
        return runtime->kind_of_pause(track->last.words + post->kind_words);
    const char *kind = !post->pauses.has_exact_identity && track->before.time
                           ? own_count_changed_kind(own, track->before.words, track->last.words)
                           : NULL;
    *has_counted = kind;
    return kind ?: after ? own_count_changed_kind(own, track->last.words, after->words) : NULL;
}

static bool is_long(const struct watch_post *post, const struct track *track)
{
    return track->last.time - track->first.time >= post->target->shared->watching.long_ns;
}

static void on_unprobed_pause(void *context, const struct track *track, const struct glimpse *after)
{
    struct watch_post *post = context;
    struct target *target = post->target;
    bool has_counted;
    const char *kind = kind_of(post, track, after, &has_counted);
    if (target->shared->watching.purposes & GCT_WEIGH_CALLS)
        unseen_add_weights(target, kind, &track->weights);
    if (!is_long(post, track))
        return;
    struct sighted_pause pause =
        long_pause_found(track, labels_add(&target->engine->labels, kind), has_counted);
    report(target, track->last.thread, &pause);
}

static void on_probed_pause(void *context, const struct gct_batch *batch,
                            const struct gct_record *records, size_t count)
{
    static const struct track no_sightings;
    struct watch_post *post = context;
    struct target *target = post->target;
    const struct gct_record *root = &records[count - 1];
    const struct track *track =
        long_pauses_ended(&post->pauses, batch->thread, root->start) ?: &no_sightings;
    struct arena scratch = {0};
    if ((target->shared->watching.purposes & GCT_WEIGH_CALLS) && !root->distorted)
        unseen_add_weights(target, target_label_text(&scratch, target, root->kind),
                           &track->weights);
    arena_release(&scratch);
    if (!batch->is_long || !root->unarmed || root->distorted)
        return;
    struct sighted_pause pause = long_pause_completed(track, records, count);
    report(target, batch->thread, &pause);
}

static struct watch_post *post_new(struct target *target, const struct process *process)
{
    struct watch_post *post =
        arena_new_owner(struct watch_post, .target = target, .process = *process);
    post->lookout =
        (struct lookout){.on_sighting = on_sighting, .on_pause = on_probed_pause, .context = post};
    post->pauses = (struct long_pauses){.on_end = on_unprobed_pause, .context = post};
    post->regions = live_code_regions(&post->arena, &target->program, &target->engine->labels);
    find_watchable_gates(post);
    return post;
}

static void turn_off(struct watch_post *post)
{
    struct target *target = post->target;
    if (!post->lookout.target)
        return;
    target->shared->watching.gates = target->shared->watching.purposes = 0;
    sampler_read(target->sampler);
    sampler_turn_off(target->sampler, &post->lookout);
    long_pauses_expire(&post->pauses, UINT64_MAX);
    target->is_sighting_pause = false;
    unwinder_free(post->unwinder);
    post->unwinder = NULL;
}

static bool turn_on(struct watch_post *post)
{
    struct target *target = post->target;
    if (post->lookout.target)
        return true;
    if (!sampler_turn_on(target->sampler, &post->lookout, target->shared)) {
        struct arena scratch = {0};
        target_add_gap(
            target, 0, "the sampler",
            arena_printf(&scratch,
                         "%s, so long pauses are estimated from windows like the others, and "
                         "some are not seen",
                         *target->sampler->failure.what
                             ? target->sampler->failure.what
                             : "it is watching another runtime of this process"));
        arena_release(&scratch);
        return false;
    }
    post->pauses.tick_ns = target->sampler->tick_ns;
    return true;
}

/* Whether each pause that the sampler must find changes the runtime's counters. */
static bool has_exact_identity(const struct watch_post *post)
{
    const struct own_counters *counters = &post->target->own_count.counters;
    bool is_exact = post->target->shared->watching.addresses[0] && !counters->resets;
    vec_each(mapped, &post->regions)
        is_exact &= !region_is_pause(&mapped->region) || mapped->region.collects ||
                    !(post->unprobed >> mapped->region.gate & 1);
    return is_exact;
}

void lookout_adjust(struct target *target, const struct process *process)
{
    struct gct_target *shared = target->shared;
    uint32_t out = target->is_dormant ? target->budget.gates : shared->arming.windowed;
    bool weighs = shared->calls.labels[0] && (shared->arming.broken & GCT_HOT_BIT);
    /* Loading takes long enough to miss a pause. */
    if (budget_is_running_short(&target->budget))
        sampler_is_ready(target->sampler);
    if (!target->post && !out && !weighs)
        return;
    struct watch_post *post = target->post = target->post ?: post_new(target, process);
    post->unprobed = out & GCT_ESSENTIAL_GATES;
    uint32_t watched = (post->with_roots & out) | (post->with_phases & out >> 1 & ~out);
    bool is_on = (watched || weighs || target->is_dormant) && turn_on(post);
    if (!is_on)
        turn_off(post);
    target->is_waking |= target->is_dormant && !is_on;
    if (is_on) {
        post->kind_words = own_count_watch(&target->own_count, &shared->watching);
        post->pauses.has_exact_identity = has_exact_identity(post);
        shared->watching.long_ns = long_pauses_threshold_ns(&post->pauses);
        shared->watching.gates = watched;
        shared->watching.purposes = (watched & out || target->is_dormant ? GCT_FIND_PAUSES : 0) |
                                    (weighs ? GCT_WEIGH_CALLS : 0) |
                                    (target->is_dormant ? GCT_WAKE_READER : 0);
    }
    if (target->is_dormant && shared->watching.addresses[0])
        post->polled_sum = own_count_latest_sum(&target->own_count);
    if (target->unseen && (post->pausing & out))
        target->unseen->may_miss_long_pauses = !is_on || target->sampler->has_blind_spots ||
                                               (post->pausing & out & ~watched) ||
                                               shared->watching.long_ns > USEFUL_THRESHOLD_NS;
}

static void note_open_pauses(const struct watch_post *post)
{
    struct target *target = post->target;
    target->is_sighting_pause = false;
    vec_each(track, &post->pauses.tracks)
        target->is_sighting_pause |= (*track)->is_open && !(*track)->last.pause_start &&
                                     (*track)->last.time > (*track)->first.time;
}

void lookout_read(struct target *target, bool is_last)
{
    struct watch_post *post = target->post;
    if (!post || !post->lookout.target)
        return;
    sampler_read(target->sampler);
    note_open_pauses(post);
    /* Only the next sighting can show whether the pause has ended since the last. */
    if (is_last && target->is_sighting_pause && !target->shared->exited_at) {
        usleep((useconds_t)(target->sampler->tick_ns * 3 / 2 / 1000));
        sampler_poll(target->sampler, &post->lookout);
        sampler_read(target->sampler);
    }
    if (!is_last)
        long_pauses_expire(&post->pauses, monotonic_ns() - FORGET_AFTER_NS);
    note_open_pauses(post);
}

/* A pause that has no ticks stops the process from running, or at least from collecting. */
static bool may_be_waiting_in_pause(const struct watch_post *post)
{
    const struct gct_target *shared = post->target->shared;
    bool is_paused = false;
    for (size_t i = 0; i < GCT_OPEN_PAUSES; i++)
        is_paused |= shared->open_pauses[i].start != 0;
    vec_each(track, &post->pauses.tracks)
        is_paused |= (*track)->is_open && !(*track)->last.pause_start;
    return is_paused || ((shared->watching.purposes & GCT_FIND_PAUSES) &&
                         (shared->watching.ticked_at < post->polled_at ||
                          (shared->watching.flag_address && post->sum == post->polled_sum)));
}

uint64_t lookout_poll(struct target *target)
{
    struct watch_post *post = target->post;
    uint64_t now = monotonic_ns();
    if (!post || !post->lookout.target)
        return UINT64_MAX;
    if (now < post->poll_at)
        return post->poll_at;
    lookout_read(target, false);
    if (target->shared->watching.gates && may_be_waiting_in_pause(post))
        sampler_poll(target->sampler, &post->lookout);
    post->polled_at = now;
    post->polled_sum = post->sum;
    post->poll_at = now + (uint64_t)(LEAST_POLL_NS + (MOST_POLL_NS - LEAST_POLL_NS) * drand48());
    return post->poll_at;
}

void lookout_end(struct target *target)
{
    struct watch_post *post = target->post;
    if (!post)
        return;
    open_pause_vec open = {0};
    lookout_add_open_pauses(&target->arena, target, target->shared->exited_at ?: target->ended,
                            &open);
    target->last_open_pauses = open;
    vec_each(track, &post->pauses.tracks)
        (*track)->is_open = false;
    turn_off(post);
    long_pauses_release(&post->pauses);
    arena_release(&post->arena);
    target->post = NULL;
}

void lookout_add_open_pauses(struct arena *arena, const struct target *target, uint64_t now,
                             open_pause_vec *pauses)
{
    const struct watch_post *post = target->post;
    vec_each(pause, &target->last_open_pauses)
        vec_push(arena, pauses,
                 {.start_ns = pause->start_ns,
                  .elapsed_ns = pause->elapsed_ns,
                  .thread = pause->thread,
                  .kind = arena_strdup(arena, pause->kind),
                  .phase = arena_strdup(arena, pause->phase)});
    for (size_t i = 0; post && i < post->pauses.tracks.len; i++) {
        const struct track *track = post->pauses.tracks.at[i];
        const struct path *path = &track->last.whereabouts.path;
        if (track->is_open && !track->last.pause_start && is_long(post, track))
            vec_push(arena, pauses,
                     {.start_ns = gained(track->start, target->began),
                      .elapsed_ns = gained(now, track->start),
                      .thread = (int)track->last.thread,
                      .kind = arena_strdup(arena, kind_of(post, track, NULL, &(bool){0})),
                      .phase = target_path(arena, target, path->labels, path->depth)});
    }
}
