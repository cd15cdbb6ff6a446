#include "compare/verdicts.h"

#include <math.h>
#include <sys/param.h>

/* A change below this fraction is never flagged, however certain it is. */
#define LEAST_CHANGE 0.01

void observations_add(struct arena *arena, struct observations *series, struct figure figure)
{
    series->doubt = series->doubt ?: figure_doubt(figure);
    if (figure.certainty == NOT_MEASURED)
        return;
    vec_push(arena, &series->values, figure.value);
    series->certainty = MAX(series->certainty, figure.certainty);
    series->error += (figure.error - series->error) / (double)series->values.len;
    series->why_estimated = figure.certainty == ESTIMATED ? figure.why : series->why_estimated;
}

struct change change_untested(double before, double after)
{
    return (struct change){before, after, NAN, NAN, NAN, NAN, .verdict = VERDICT_INCONCLUSIVE};
}

static enum certainty certainty_of(const struct observations *series)
{
    return series->values.len ? series->certainty : NOT_MEASURED;
}

struct change change_of(const struct observations *before, const struct observations *after,
                        bool tested)
{
    struct estimate estimate =
        estimate_change(&before->values, &after->values, COMPARISON_CONFIDENCE);
    struct change change = change_untested(estimate.before, estimate.after);
    change.before_is = certainty_of(before);
    change.after_is = certainty_of(after);
    if (!tested || before->doubt || after->doubt)
        return change;
    change.ratio = estimate.ratio;
    change.low = estimate.low;
    change.high = estimate.high;
    change.p_value = estimate.p_value;
    if (!isnan(estimate.p_value))
        change.verdict = estimate.sign > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    return change;
}

const char *change_caveat(const struct observations *before, const struct observations *after)
{
    if (before->doubt || after->doubt)
        return before->doubt ?: after->doubt;
    struct change change = change_of(before, after, false);
    return fabs(change.after - change.before) < before->error + after->error
               ? before->why_estimated ?: after->why_estimated
               : NULL;
}

bool change_is_flagged(const struct change *change)
{
    return change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER;
}

static void settle(struct change *change)
{
    bool certain = change->p_value < 1 - COMPARISON_CONFIDENCE;
    bool trivial = fabs(change->ratio) < LEAST_CHANGE;
    if (!change_is_flagged(change) || (certain && !trivial))
        return;
    bool close = change->low >= -COMPARISON_MARGIN && change->high <= COMPARISON_MARGIN;
    change->verdict = close ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

void comparison_measure_total(struct comparison_row *row, const struct observations *before,
                              const struct observations *after)
{
    const char *caveat = change_caveat(before, after);
    row->is_time = true;
    row->total = change_of(before, after, !caveat);
    row->caveat = caveat ?: row->caveat;
    if (row->caveat) {
        row->total.low = row->total.high = row->total.p_value = NAN;
        row->total.verdict = VERDICT_INCONCLUSIVE;
    }
    row->count = row->each = change_untested(NAN, NAN);
    row->self_change_ns = NAN;
}

void comparison_judge(struct arena *arena, comparison_rows *rows)
{
    VEC(double *) family = {0};
    vec_each(row, rows) {
        struct change *changes[] = {&row->total, &row->count, &row->each};
        for (size_t i = 0; i < COUNT_OF(changes); i++)
            if (!isnan(changes[i]->p_value))
                vec_push(arena, &family, &changes[i]->p_value);
    }
    holm_adjust(family.at, family.len);
    vec_each(row, rows) {
        settle(&row->total);
        settle(&row->count);
        settle(&row->each);
        if (change_is_flagged(&row->count))
            row->driver = change_is_flagged(&row->each) ? DRIVER_BOTH : DRIVER_COUNT;
        else if (change_is_flagged(&row->each))
            row->driver = DRIVER_EACH;
    }
}
