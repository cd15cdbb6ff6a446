#include "model/utilisation.h"

#include <sys/param.h>

#include "unit/example.h"

#define LENGTH 200

TestSuite(utilisation, .fini = example_release);

static double brute_force(const bool *paused, struct stretch traced, uint64_t window)
{
    uint64_t least = window;
    for (uint64_t start = traced.from_ns; start + window <= traced.until_ns; start++) {
        uint64_t running = 0;
        for (uint64_t at = start; at < start + window; at++)
            running += !paused[at];
        least = MIN(least, running);
    }
    return (double)least / (double)window;
}

Test(utilisation, equals_brute_force_with_overlapping_and_distorted_pauses)
{
    for (uint64_t round = 1; round <= 60; round++) {
        uint64_t seed = round;
        bool paused[2 * LENGTH] = {0};
        struct events events = {.recorded = true, .complete_until_ns = UINT64_MAX};
        for (uint64_t i = 0; i < round / 2; i++) {
            struct pause_event pause = {.start_ns = next_random(&seed) % LENGTH};
            pause.duration_ns = next_random(&seed) % 15;
            pause.distorted = i % 7 == 6;
            vec_push(&example.arena, &events.pauses, pause);
            for (uint64_t at = 0; at < pause.duration_ns; at++)
                paused[pause.start_ns + at] |= !pause.distorted;
        }
        struct stretch traced = {round % 3 * 10, LENGTH};
        struct utilisation got = utilisation_of(&example.arena, &events, traced);
        for (uint64_t window = 1; window <= LENGTH - traced.from_ns; window++)
            cr_assert_float_eq(utilisation_minimum(&got, window),
                               brute_force(paused, traced, window), 1e-12);
    }
}

Test(utilisation, covers_only_the_stretch_in_which_every_pause_is_known)
{
    struct events events = {.recorded = true, .complete_until_ns = 50};
    vec_push(&example.arena, &events.pauses, {.start_ns = 30, .duration_ns = 10});
    struct utilisation got = utilisation_of(&example.arena, &events, (struct stretch){0, LENGTH});
    cr_assert_eq(got.covered.until_ns, 40);
    cr_assert_float_eq(utilisation_minimum(&got, 40), 0.75, 1e-12);
}
