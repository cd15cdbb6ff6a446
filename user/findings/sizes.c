#include "findings/sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "findings/thresholds.h"

#define MIB 0x1p20

/* The values that would help, and their price: value * unit_bytes - held_bytes. */
struct range {
    double least, aim;
    double unit_bytes, held_bytes;
};

const char *setting_named(const struct process_stats *process, const char *name)
{
    vec_each(setting, &process->settings)
        if (text_equal(setting->name, name))
            return setting->value;
    return NULL;
}

/* The setting's largest value under any of its names. NAN if one is no number, as in GOGC=off. */
static double present_value(const struct facts *facts, double usual)
{
    const struct size_setting *size = &facts->hints->size;
    double largest = 0;
    vec_each(name, &size->names) {
        const char *text = setting_named(facts->process, *name);
        char *end = NULL;
        double value = text ? (double)strtoull(text, &end, size->is_hexadecimal ? 16 : 10) : 0;
        if (text && *end)
            return NAN;
        largest = fmax(largest, value);
    }
    return largest > 0 ? largest : usual;
}

/* A heap's pages take memory only once they have been used, however large it is said to be. */
static double used_heap_bytes(const struct process_stats *process)
{
    double most = (double)process->heap.live_bytes;
    vec_each(point, &process->heap.history)
        most = fmax(most, (double)point->peak_bytes);
    return fmin(most, (double)process->limits.resident_bytes);
}

static struct range heap_range(const struct facts *facts, const struct finding *finding)
{
    double now = finding->crowded_bytes / MIB;
    return (struct range){ceil(LEAST_GAIN * now), ceil(finding->factor * now), HEAP_OVERHEAD * MIB,
                          used_heap_bytes(facts->process)};
}

/* The heap's limit, which may be its size at the start too. */
static struct range heap_limit(const struct facts *facts, const struct finding *finding)
{
    struct range range = heap_range(facts, finding);
    double limit = ceil((double)facts->process->heap.limit_bytes / MIB);
    if (range.aim > START_OF_LIMIT * limit)
        range.aim = fmax(range.aim, limit);
    range.least = fmax(range.least, limit);
    return range;
}

/* The heap's size at the start, under a limit that stays. */
static struct range heap_start(const struct facts *facts, const struct finding *finding)
{
    struct range range = heap_range(facts, finding);
    range.aim =
        fmin(range.aim, floor(START_OF_LIMIT * (double)facts->process->heap.limit_bytes / MIB));
    return range;
}

/* The size that the heap is heading for already, and does not reach now. */
static struct range heap_goal(const struct facts *facts, const struct finding *finding)
{
    (void)finding;
    double goal = ceil((double)facts->process->heap.capacity_bytes / MIB);
    return (struct range){goal, goal, HEAP_OVERHEAD * MIB, used_heap_bytes(facts->process)};
}

/* By how much of what is live the heap grows before it is collected. */
static struct range growth_percent(const struct facts *facts, const struct finding *finding)
{
    const struct process_stats *process = facts->process;
    const struct heap *heap = &process->heap;
    double now = present_value(facts, 100), live = (double)heap->live_bytes,
           growth = heap->has_live && heap->has_capacity
                        ? (double)gained(heap->capacity_bytes, heap->live_bytes)
                        : (double)process->limits.resident_bytes;
    vec_each(point, &heap->history)
        live = fmax(live, (double)point->floor_bytes);
    /* growth / now is larger if stacks and globals count as live, and live / 100 under a limit. */
    return (struct range){ceil(LEAST_GAIN * now), ceil(finding->factor * now),
                          HEAP_OVERHEAD * fmax(growth / now, live / 100),
                          fmin(growth, (double)process->limits.resident_bytes)};
}

/* A setting whose units each take a known amount of memory. */
static struct range setting_size(const struct facts *facts, const struct finding *finding)
{
    (void)finding;
    const struct process_stats *process = facts->process;
    const struct size_setting *size = &facts->hints->size;
    double now = present_value(facts, (double)size->usual);
    struct range range = {ceil(LEAST_GAIN * now), fmax((double)size->aim, 2 * now),
                          (double)size->bytes * fmax(1, (double)process->heaps), 0};
    /* Garbage cycles can hold buffers of any size, so only the resident size bounds their cost. */
    if ((double)process->heap.collected_objects >=
        SOME_GARBAGE_PER_COLLECTION * fmax(1, (double)process_collection_total(process))) {
        range.aim = fmin(range.aim, MOST_FACTOR * now);
        range.unit_bytes = fmax(range.unit_bytes, (double)process->limits.resident_bytes / now);
    }
    return range;
}

static const struct {
    const char *figure;
    struct range (*range)(const struct facts *facts, const struct finding *finding);
} kinds[] = {
    {"advised_mib", heap_limit},         {"advised_start_mib", heap_start}, {"goal_mib", heap_goal},
    {"advised_percent", growth_percent}, {"advised_size", setting_size},
};

static double bytes_added(struct range range, double value)
{
    return fmax(0, value * range.unit_bytes - range.held_bytes);
}

static enum size_verdict fit(const struct facts *facts, struct range range, struct size *size)
{
    const struct limits *limits = &facts->process->limits;
    if (!(range.least > 0 && range.least <= range.aim))
        return SIZE_UNSUITED;
    if (!facts->process->has_limits || !limits->has_free)
        return SIZE_UNCHECKED;
    size->copies = facts_copies(facts);
    double allowed = USABLE_SHARE * (double)limits->free_bytes / (double)size->copies;
    size->value = range.aim;
    while (bytes_added(range, size->value) > allowed && size->value > range.least)
        size->value = fmax(range.least, floor(size->value / 2));
    size->extra_bytes = bytes_added(range, size->value);
    return size->extra_bytes <= allowed ? SIZE_FITS : SIZE_TOO_LARGE;
}

enum size_verdict size_choose(const struct facts *facts, const struct finding *finding,
                              const char *text, struct size *size)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!strstr(text, arena_printf(facts->arena, "{%s}", kinds[i].figure)))
            continue;
        size->figure = kinds[i].figure;
        enum size_verdict verdict = fit(facts, kinds[i].range(facts, finding), size);
        /* A goal beyond all memory means that collection is turned off, and no machine would do. */
        return kinds[i].range == heap_goal && verdict == SIZE_TOO_LARGE ? SIZE_UNSUITED : verdict;
    }
    return SIZE_NONE;
}
