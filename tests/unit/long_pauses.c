/* From stacks to phases, and from sightings to pauses. */
#include <criterion/criterion.h>

#include "base/units.h"
#include "sampling/long_pauses.h"

#define TICK_NS (4 * NS_PER_MS)

enum {
    COLLECT = 1,
    MARK,
    SWEEP,
    EXPLICIT
};

static struct range code[] = {{100, 200}, {200, 300}, {300, 400}, {400, 500}};
static struct mapped_region mapped[] = {
    {{.label = COLLECT,
      .rule = 1,
      .role = GCT_ROLE_PAUSE,
      .collects = true,
      .ranges = {&code[0], 1, 1}},
     1000},
    {{.label = MARK, .rule = 2, .within = 1, .gate = 1, .ranges = {&code[1], 1, 1}}, 1000},
    {{.label = SWEEP, .rule = 3, .within = 1, .gate = 1, .ranges = {&code[2], 1, 1}}, 1000},
    {{.type = REGION_CAUSE, .label = EXPLICIT, .ranges = {&code[3], 1, 1}}, 1000},
};
static const region_map regions = {mapped, COUNT_OF(mapped), COUNT_OF(mapped)};

static struct sighted_pause found[4];
static size_t found_count;
static uint64_t now = NS_PER_S;

static void keep(void *context, const struct track *track, const struct glimpse *after)
{
    (void)context, (void)after;
    found[found_count++ % COUNT_OF(found)] = long_pause_found(track, 0, false);
}

static struct long_pauses pauses = {.tick_ns = TICK_NS, .on_end = keep};

static void release(void)
{
    long_pauses_release(&pauses);
}

TestSuite(long_pauses, .fini = release);

/* In the phase's function under an explicit collection, or with 0 outside any. */
static struct whereabouts in(uint64_t label)
{
    const uint64_t frames[] = {7, 1050 + 100 * label, 1150, 1450, 9};
    return whereabouts_of(&regions, frames, label ? COUNT_OF(frames) : 1, &(struct path){0});
}

static void see(uint64_t label, uint64_t identity, int ticks, enum gct_thread_state state)
{
    for (; ticks > 0; ticks--)
        long_pauses_add(&pauses, &(struct glimpse){.time = now += TICK_NS,
                                                   .identity = identity,
                                                   .thread = 1,
                                                   .state = state,
                                                   .whereabouts = in(label)});
}

static uint64_t length_of(const struct sighted_pause *pause, uint8_t type, uint32_t name)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < pause->count; i++)
        ns += pause->records[i].type == type && pause->records[i].name == name
                  ? pause->records[i].duration
                  : 0;
    return ns;
}

Test(long_pauses, a_stack_gives_its_path_and_cause_and_a_phase_counts_only_under_its_parent)
{
    struct whereabouts marking = in(MARK);
    cr_assert(marking.path.depth == 2 && marking.path.labels[0] == COLLECT &&
              marking.path.labels[1] == MARK);
    cr_assert_eq(marking.cause, EXPLICIT);
    cr_assert_eq(marking.root_frame, 2);
    cr_assert_eq(whereabouts_of(&regions, (uint64_t[]){1350, 9}, 2, &(struct path){0}).path.depth,
                 0);
}

Test(long_pauses, a_callees_step_nests_in_a_step_and_another_phase_ends_a_stretch)
{
    const uint64_t frames[] = {1350, 1250, 1150};
    mapped[1].region.is_stretch = mapped[2].region.is_stretch = true;
    struct path path = whereabouts_of(&regions, frames, COUNT_OF(frames), &(struct path){0}).path;
    cr_assert(path.depth == 2 && path.labels[1] == SWEEP);
    mapped[2].region.rule = mapped[1].region.rule;
    path = whereabouts_of(&regions, frames, COUNT_OF(frames), &(struct path){0}).path;
    cr_assert(path.depth == 3 && path.labels[1] == MARK && path.labels[2] == SWEEP);
}

Test(long_pauses, each_sighting_stands_for_a_tick_in_its_phase_and_state)
{
    see(0, 0, 2, GCT_RUNNING);
    see(MARK, 5, 7, GCT_RUNNING);
    see(SWEEP, 5, 3, GCT_BLOCKED);
    cr_assert_eq(found_count, 0);
    see(0, 0, 1, GCT_RUNNING);
    cr_assert_eq(found_count, 1);
    cr_assert_eq(length_of(found, GCT_CELL_PAUSE, 0), 10 * TICK_NS);
    cr_assert_eq(length_of(found, GCT_CELL_PHASE, MARK), 7 * TICK_NS);
    cr_assert_eq(length_of(found, GCT_CELL_PHASE, SWEEP), 3 * TICK_NS);
    cr_assert_eq(found->figures.at[GCT_BLOCKED_NS], 3 * TICK_NS);
}

Test(long_pauses, a_stack_that_cannot_be_unwound_does_not_split_one)
{
    see(MARK, 5, 4, GCT_RUNNING);
    long_pauses_add(&pauses,
                    &(struct glimpse){.time = now += TICK_NS, .thread = 1, .is_unclear = true});
    see(SWEEP, 5, 4, GCT_RUNNING);
    see(0, 0, 1, GCT_RUNNING);
    cr_assert_eq(found_count, 1);
    cr_assert_eq(length_of(found, GCT_CELL_PAUSE, 0), 9 * TICK_NS);
}

Test(long_pauses, two_in_a_row_are_told_apart_by_their_identities)
{
    see(MARK, 5, 4, GCT_RUNNING);
    see(MARK, 6, 5, GCT_RUNNING);
    long_pauses_expire(&pauses, UINT64_MAX);
    cr_assert_eq(found_count, 2);
    cr_assert_eq(length_of(&found[1], GCT_CELL_PAUSE, 0), 5 * TICK_NS);
}

Test(long_pauses, more_sightings_are_needed_where_short_pauses_look_alike)
{
    for (uint64_t i = 1; i < 5000; i++) {
        see(MARK, i, 1, GCT_RUNNING);
        see(0, 0, 1, GCT_RUNNING);
    }
    cr_assert_lt(long_pauses_threshold_ns(&pauses), 3 * TICK_NS);
    for (int i = 0; i < 50000; i++) {
        see(MARK, 1, 1, GCT_RUNNING);
        see(0, 0, 1, GCT_RUNNING);
    }
    cr_assert_gt(long_pauses_threshold_ns(&pauses), 12 * TICK_NS);
}

Test(long_pauses, one_that_probes_timed_keeps_its_length_and_is_divided_once)
{
    struct path timed = {.depth = 1, .timed_depth = 1, .labels = {COLLECT}, .rules = {1}};
    for (uint64_t tick = 0; tick < 4; tick++)
        long_pauses_add(
            &pauses, &(struct glimpse){.time = now += TICK_NS,
                                       .thread = 1,
                                       .pause_start = 77,
                                       .whereabouts = whereabouts_of(
                                           &regions, (uint64_t[]){tick ? 1350 : 1250}, 1, &timed)});
    const struct gct_record root = {
        .start = 77, .duration = 20000000, .self = 20000000, .name = COLLECT, .unarmed = true};
    struct sighted_pause pause = long_pause_completed(long_pauses_ended(&pauses, 1, 77), &root, 1);
    cr_assert_eq(pause.count, 3);
    cr_assert_eq(length_of(&pause, GCT_CELL_PHASE, MARK), 5000000);
    cr_assert_eq(length_of(&pause, GCT_CELL_PHASE, SWEEP), 15000000);
    cr_assert_eq(pause.records[2].self, 0);
}
