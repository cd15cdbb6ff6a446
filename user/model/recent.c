#include "model/recent.h"

#include <string.h>

struct moment {
    struct arena arena;
    uint64_t at_ns;
    struct process_stats totals;
};

struct recent_process {
    struct arena arena;
    struct process_labels key;    /* without its strings */
    VEC(struct moment *) moments; /* the oldest first */
    struct {
        struct arena arena;
        struct pause_event event;
    } pauses[RECENT_PAUSES]; /* a ring */
    size_t pause_count;
};

static struct recent_process **find_or_add(struct recent *recent,
                                           const struct process_labels *process)
{
    vec_each(known, &recent->processes)
        if (labels_are_of_one_target(&(*known)->key, process))
            return known;
    struct process_labels key = {.pid = process->pid, .started_unix_ns = process->started_unix_ns};
    return vec_push(&recent->arena, &recent->processes,
                    arena_new_owner(struct recent_process, .key = key));
}

struct process_stats recent_interval(struct recent *recent, struct arena *arena,
                                     const struct process_stats *totals, uint64_t now)
{
    struct recent_process *own = *find_or_add(recent, &totals->labels);
    struct moment **at = own->moments.at;
    while (own->moments.len > 1 && now - at[1]->at_ns >= recent->window_ns) {
        arena_release(&at[0]->arena);
        memmove(at, at + 1, --own->moments.len * sizeof(struct moment *));
    }
    bool has_start = own->moments.len && now - at[0]->at_ns >= recent->window_ns;
    struct process_stats interval = process_since(arena, totals, has_start ? &at[0]->totals : NULL);
    if (!own->moments.len || now - at[own->moments.len - 1]->at_ns >= RECENT_STEP_NS) {
        struct moment *moment = arena_new_owner(struct moment, .at_ns = now);
        moment->totals = process_since(&moment->arena, totals, NULL);
        vec_push(&own->arena, &own->moments, moment);
    }
    return interval;
}

void recent_add_pause(struct recent *recent, const struct process_labels *process,
                      const struct pause_event *pause)
{
    struct recent_process *own = *find_or_add(recent, process);
    size_t slot = own->pause_count++ % RECENT_PAUSES;
    arena_release(&own->pauses[slot].arena);
    own->pauses[slot].event = pause_copy(&own->pauses[slot].arena, pause);
}

const struct pause_event *recent_pause(struct recent *recent, const struct process_labels *process,
                                       size_t number)
{
    const struct recent_process *own = *find_or_add(recent, process);
    return number < own->pause_count && number < RECENT_PAUSES
               ? &own->pauses[(own->pause_count - 1 - number) % RECENT_PAUSES].event
               : NULL;
}

void recent_forget(struct recent *recent, const struct process_labels *process)
{
    struct recent_process **place = find_or_add(recent, process), *own = *place;
    *place = recent->processes.at[--recent->processes.len];
    vec_each(moment, &own->moments)
        arena_release(&(*moment)->arena);
    for (size_t i = 0; i < RECENT_PAUSES; i++)
        arena_release(&own->pauses[i].arena);
    arena_release(&own->arena);
}

void recent_release(struct recent *recent)
{
    while (recent->processes.len)
        recent_forget(recent, &recent->processes.at[0]->key);
    arena_release(&recent->arena);
}
