#include "modes/alloc_estimate.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"

#define LONGEST_BATCH_NS (250 * NS_PER_MS)
/* The earlier windows together count for at most this many of the latest. */
#define EARLIER_WEIGHT 0.5
/* If probes took more of a window than this, its rate says too little of the rate without them. */
#define MOST_LOAD 0.5
#define LEAST_SPEED 0.02
#define LEAST_TIME_FOR_A_RATE_NS 5e6

static void add_scaled(struct alloc_amounts *sum, const struct alloc_amounts *part, double scale)
{
    sum->count += part->count * scale;
    sum->requested += part->requested * scale;
    sum->taken += part->taken * scale;
    sum->grown += part->grown * scale;
}

void alloc_estimate_add(struct alloc_estimate *estimate, struct alloc_total *total, unsigned gate,
                        struct alloc_amounts amounts)
{
    unsigned index = gate == GCT_SMALL_GATE;
    if (!total->records++)
        vec_push(&estimate->arena, &estimate->totals, total);
    total->gates |= 1U << index;
    add_scaled(&total->sum, &amounts, 1);
    add_scaled(&total->latest[index], &amounts, 1);
    estimate->streams[index].latest.taken += amounts.taken;
    estimate->taken += amounts.taken;
}

/* One gate, at one moment. */
struct outlook {
    struct alloc_pool pool;
    double earlier_weight;
    double gap_ns;
    double copies; /* of the pool, that the gap gets */
    bool is_done;  /* its batch */
};

static struct outlook outlook_of(const struct alloc_stream *stream, struct gate_times now)
{
    const struct alloc_pool *earlier = &stream->earlier;
    uint64_t open_ns = gained(now.open_ns, stream->began.open_ns);
    double weight = open_ns && earlier->open_ns > 0
                        ? fmin(1, EARLIER_WEIGHT * (double)open_ns / earlier->open_ns)
                        : 1;
    return (struct outlook){
        .pool = {earlier->open_ns * weight + (double)open_ns,
                 earlier->cost_ns * weight + (double)gained(now.cost_ns, stream->began.cost_ns),
                 earlier->taken * weight + stream->latest.taken},
        .earlier_weight = weight,
        .gap_ns = (double)gained(now.shut_ns, stream->filled_ns),
        .is_done = open_ns && (now.is_shut || open_ns >= LONGEST_BATCH_NS)};
}

/* What the runtime counted beyond the sites' totals. After its last reading, the rate goes on. */
static double missed_by_own_count(struct alloc_estimate *estimate,
                                  const struct alloc_measures *measures, double gap_ns)
{
    double missed = fmax(0, measures->own_bytes - estimate->taken - estimate->unsampled),
           unread_ns = fmin((double)measures->own_age_ns, gap_ns);
    if (gap_ns - unread_ns >= LEAST_TIME_FOR_A_RATE_NS)
        estimate->own_rate = missed / (gap_ns - unread_ns);
    return missed + (measures->is_last ? estimate->own_rate * unread_ns : 0);
}

/* Sets how many copies of its pool each gap gets. False if the gaps are to wait for later. */
static bool weigh_gaps(struct alloc_estimate *estimate, const struct alloc_measures *measures,
                       struct outlook *outlooks)
{
    double load = 0, expected = 0, gap_ns = 0;
    for (size_t i = 0; i < ALLOC_GATES; i++)
        load += outlooks[i].pool.cost_ns / fmax(1, outlooks[i].pool.open_ns);
    for (struct outlook *gate = outlooks; gate < outlooks + ALLOC_GATES; gate++) {
        gate->copies = gate->gap_ns / fmax(1, gate->pool.open_ns * fmax(1 - load, LEAST_SPEED));
        expected += gate->copies * gate->pool.taken;
        gap_ns = fmax(gap_ns, gate->gap_ns);
    }
    double scale = 1;
    if (measures->has_own && expected <= 0)
        return measures->is_last;
    if (measures->has_own)
        scale = missed_by_own_count(estimate, measures, gap_ns) / expected;
    if (measures->has_own ? measures->is_last && estimate->own_rate <= 0 && scale <= 0
                          : load > MOST_LOAD) {
        scale = load > MOST_LOAD ? 0 : 1;
        estimate->unfilled_ns += load > MOST_LOAD ? (uint64_t)gap_ns : 0;
    }
    for (size_t i = 0; i < ALLOC_GATES; i++)
        outlooks[i].copies *= scale;
    return true;
}

static void fill_gap(struct alloc_estimate *estimate, size_t index, const struct outlook *outlook)
{
    vec_each(each, &estimate->totals) {
        struct alloc_total *total = *each;
        add_scaled(&total->sum, &total->latest[index], outlook->copies);
        add_scaled(&total->sum, &total->earlier[index], outlook->copies * outlook->earlier_weight);
    }
    estimate->taken += outlook->copies * outlook->pool.taken;
    estimate->streams[index].filled_ns += (uint64_t)outlook->gap_ns;
}

static void end_batch(struct alloc_estimate *estimate, size_t index, const struct outlook *outlook,
                      struct gate_times now)
{
    vec_each(each, &estimate->totals) {
        struct alloc_total *total = *each;
        add_scaled(&total->latest[index], &total->earlier[index], outlook->earlier_weight);
        total->earlier[index] = total->latest[index];
        total->latest[index] = (struct alloc_amounts){0};
    }
    struct alloc_stream *stream = &estimate->streams[index];
    *stream = (struct alloc_stream){now, outlook->pool, .filled_ns = stream->filled_ns};
}

void alloc_estimate_fill(struct alloc_estimate *estimate, const struct alloc_measures *measures)
{
    struct outlook outlooks[ALLOC_GATES];
    bool has_gap = false, is_due = measures->is_last;
    for (size_t i = 0; i < ALLOC_GATES; i++) {
        outlooks[i] = outlook_of(&estimate->streams[i], measures->gates[i]);
        has_gap |= outlooks[i].gap_ns > 0;
        is_due |= outlooks[i].is_done && outlooks[i].gap_ns > 0;
    }
    bool fills = has_gap && is_due && weigh_gaps(estimate, measures, outlooks);
    for (size_t i = 0; i < ALLOC_GATES; i++) {
        if (fills && outlooks[i].gap_ns > 0)
            fill_gap(estimate, i, &outlooks[i]);
        if (outlooks[i].is_done)
            end_batch(estimate, i, &outlooks[i], measures->gates[i]);
    }
    if (measures->has_own && (!has_gap || measures->is_last))
        estimate->unsampled = measures->own_bytes - estimate->taken;
}

bool alloc_estimate_covers(const struct alloc_estimate *estimate, const struct alloc_total *total)
{
    bool covers = false;
    for (size_t i = 0; i < ALLOC_GATES; i++)
        covers |= (total->gates >> i & 1) && estimate->streams[i].filled_ns > estimate->unfilled_ns;
    return covers;
}
