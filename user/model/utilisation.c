#include "model/utilisation.h"

#include <sys/param.h>

static uint64_t end_of(const struct pause_event *pause)
{
    return pause->start_ns + MIN(pause->duration_ns, UINT64_MAX - pause->start_ns);
}

/* A pause under way when the lists filled up is missing, so coverage ends with the last listed. */
static struct stretch covered_part(const struct events *events, struct stretch traced)
{
    uint64_t until_ns = events->recorded ? traced.until_ns : 0;
    if (events->complete_until_ns < until_ns) {
        uint64_t last_ns = 0;
        vec_each(pause, &events->pauses)
            last_ns = MAX(last_ns, end_of(pause));
        until_ns = MIN(events->complete_until_ns, last_ns);
    }
    return (struct stretch){traced.from_ns, MAX(traced.from_ns, until_ns)};
}

static int by_start(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return ORDER(a->from_ns, b->from_ns);
}

struct utilisation utilisation_of(struct arena *arena, const struct events *events,
                                  struct stretch traced)
{
    struct utilisation result = {.covered = covered_part(events, traced)};
    VEC(struct stretch) pauses = {0};
    vec_each(pause, &events->pauses) {
        struct stretch inside = {MAX(pause->start_ns, result.covered.from_ns),
                                 MIN(end_of(pause), result.covered.until_ns)};
        if (!pause->distorted && inside.from_ns < inside.until_ns)
            vec_push(arena, &pauses, inside);
    }
    vec_sort(&pauses, by_start);
    struct stretch *last = NULL;
    vec_each(pause, &pauses) {
        if (last && pause->from_ns <= last->until_ns)
            last->until_ns = MAX(last->until_ns, pause->until_ns);
        else
            last = vec_push(arena, &result.paused, *pause);
    }
    arena_drop(arena, pauses.at);
    return result;
}

/*
 * A window that starts between pauses loses no paused time by sliding right, and one that starts
 * inside a pause loses none by sliding left. So a worst window starts where a pause does. One that
 * overhangs the end holds no more than the last window that fits.
 */
double utilisation_minimum(const struct utilisation *utilisation, uint64_t window_ns)
{
    const struct stretch *paused = utilisation->paused.at;
    size_t count = utilisation->paused.len, next = 0;
    uint64_t worst_ns = 0, whole_ns = 0; /* the latter is of pauses from `first` up to `next` */
    for (size_t first = 0; first < count; first++) {
        uint64_t from_ns = paused[first].from_ns;
        for (; next < count && paused[next].until_ns - from_ns <= window_ns; next++)
            whole_ns += paused[next].until_ns - paused[next].from_ns;
        if (next == first)
            return 0;
        uint64_t cut_ns = 0;
        if (next < count && paused[next].from_ns - from_ns < window_ns)
            cut_ns = window_ns - (paused[next].from_ns - from_ns);
        worst_ns = MAX(worst_ns, whole_ns + cut_ns);
        whole_ns -= paused[first].until_ns - from_ns;
    }
    return (double)(window_ns - worst_ns) / (double)window_ns;
}
