#include "model/doubts.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

/* A process that ran unprobed for less of its traced time than this has lost nothing that shows. */
#define NEGLIGIBLE_SHARE 0.01
/* Traces often end inside an ordinary pause, so "stuck" needs a far longer pause than usual. */
#define STUCK_NS (100 * NS_PER_MS)
#define STUCK_FACTOR 2
/*
 * What does not average out: probes that have just been placed find colder caches than those that
 * stay, and the windows' share of the time is itself measured.
 */
#define WINDOW_BIAS 0.02
#define WINDOW_PROBE_BIAS 0.25

const char why_disarmed[] = "the overhead budget disarmed some probes for a while";
const char why_sampled[] = "the overhead budget let probes see only a sample";
const char why_distorted[] = "hot probes distorted some collections";
const char why_stuck[] = "a long pause reached beyond the trace";
const char why_untraced[] = "some processes were not traced";
static const char why_unprobed_part[] = "a part of it cannot be probed";

static bool lacks(const struct process_stats *process, unsigned what)
{
    vec_each(gap, &process->gaps)
        if (gap->lacks & what)
            return true;
    return false;
}

/* Returns `why` if a gap lacks `what`; otherwise any doubt that affects every count and time. */
static const char *doubt(const struct process_stats *process, unsigned what, const char *why)
{
    if (lacks(process, what))
        return why;
    if ((double)process->unprobed_ns > NEGLIGIBLE_SHARE * (double)process->duration_ns)
        return "a process ran for a while before it was probed";
    return process->lost[GCT_MAP_FULL] ? "measurements did not fit in the kernel's tables" : NULL;
}

const char *doubt_of_collections(const struct process_stats *process)
{
    return doubt(process, LACKS_COLLECTIONS, "some collections were not seen");
}

const char *doubt_of_pause_count(const struct process_stats *process)
{
    return doubt(process, LACKS_PAUSES, "some pauses were not seen");
}

static bool has_disarmed_phases(const struct process_stats *process)
{
    vec_each(phase, &process->phases)
        if (phase->coverage < 1 || phase->unarmed_ns)
            return true;
    vec_each(row, &process->roles)
        if (row->coverage < 1)
            return true;
    return false;
}

static bool is_role_disarmed(const struct process_stats *process, enum gct_role role)
{
    /* Without the list of roles, any of them may have had a site that never fired while armed. */
    if (!process->has_roles)
        return has_disarmed_phases(process);
    vec_each(row, &process->roles)
        if (row->role == role && row->coverage < 1)
            return true;
    return false;
}

const char *doubt_of_role(const struct process_stats *process, enum gct_role role)
{
    static const char *const unseen[GCT_ROLES] = {
        [GCT_ROLE_CONCURRENT] = "some concurrent work could not be measured",
        [GCT_ROLE_ASSIST] = "some assists could not be measured",
        [GCT_ROLE_STALL] = "some stalls could not be measured"};
    if (role == GCT_ROLE_PAUSE)
        return doubt_of_pause_count(process)
                   ?: (process->distorted.pauses.count ? why_distorted : NULL);
    const char *why = doubt(process, lack_of_role(role), unseen[role]);
    if (!why && !process->has_unseen && is_role_disarmed(process, role))
        return why_disarmed;
    return why ?: process_is_distorted(process) ? why_distorted : NULL;
}

static const char *doubt_of_sites(const struct process_stats *process)
{
    return doubt(process, LACKS_PHASES, "the probes were not in place all the time");
}

const char *doubt_of_phases(const struct process_stats *process)
{
    if (process_is_distorted(process))
        return why_distorted;
    if (process_is_stuck(process))
        return why_stuck;
    return process->lost[GCT_TOO_DEEP] ? "spans were lost" : doubt_of_sites(process);
}

static bool is_gap(const struct process_stats *process, const char *path)
{
    vec_each(gap, &process->gaps)
        if (text_equal(gap->name, path) || text_equal(gap->name, text_basename(path)))
            return true;
    return false;
}

const char *doubt_of_phase(const struct process_stats *process, const struct phase_stats *phase)
{
    if (phase->coverage < 1 && !process->has_unseen)
        return why_disarmed;
    return is_gap(process, phase->path) ? why_unprobed_part : doubt_of_phases(process);
}

const char *doubt_of_absent_phases(const struct process_stats *process)
{
    return has_disarmed_phases(process) ? why_disarmed : doubt_of_phases(process);
}

const char *doubt_of_counter(const struct process_stats *process,
                             const struct counter_stats *counter)
{
    return counter->coverage < 1 ? why_disarmed : doubt_of_calls(process, counter);
}

const char *doubt_of_calls(const struct process_stats *process, const struct counter_stats *counter)
{
    return counter->lower_bound || is_gap(process, counter->name) ? "some calls cannot be seen"
                                                                  : doubt_of_sites(process);
}

const char *doubt_of_work(const struct process_stats *process)
{
    return lacks(process, LACKS_WORK) ? "the trace has a warning" : NULL;
}

const char *doubt_of_start(const struct process_stats *process)
{
    return process->earlier_pauses.count || process->lost[GCT_UNMATCHED_END]
               ? "a part of a collection ended that was not seen to begin"
               : NULL;
}

bool process_has_role(const struct process_stats *process, enum gct_role role)
{
    vec_each(row, &process->roles)
        if (row->role == role)
            return true;
    vec_each(phase, &process->phases)
        if (phase->role == role)
            return true;
    vec_each(gap, &process->gaps)
        if (gap->lacks == lack_of_role(role))
            return true;
    return false;
}

bool process_is_distorted(const struct process_stats *process)
{
    const struct distorted *distorted = &process->distorted;
    return distorted->collections || distorted->pauses.count || distorted->roots.count;
}

uint64_t process_open_pause_ns(const struct process_stats *process)
{
    uint64_t longest_ns = 0;
    vec_each(pause, &process->open_pauses)
        longest_ns = MAX(longest_ns, pause->elapsed_ns);
    return longest_ns;
}

bool process_is_stuck(const struct process_stats *process)
{
    uint64_t open_ns = process_open_pause_ns(process),
             longest_ns = MAX(open_ns, process->earlier_pauses.max_ns);
    return longest_ns >= STUCK_NS && longest_ns / STUCK_FACTOR > process->pauses.max_ns;
}

static struct figure timed(const struct histogram *spans, uint64_t ns)
{
    if (!histogram_is_below_probe_cost(spans))
        return figure_exact((double)ns);
    double error = PROBE_ERROR * (double)spans->probe_ns;
    return figure_estimated((double)ns, error, why_too_short);
}

struct figure spans_total(const struct histogram *spans)
{
    return timed(spans, spans->total_ns);
}

struct figure spans_quantile(const struct histogram *spans, double quantile)
{
    struct figure figure =
        timed(spans, quantile < 1 ? histogram_quantile(spans, quantile) : spans->max_ns);
    figure.error /= (double)MAX(spans->count, 1);
    return figure;
}

double unseen_own_probe_ns(const struct unseen_phase *unseen)
{
    const struct histogram *spans = &unseen->spans;
    return (double)spans->probe_ns *
           fmin(1, ((double)unseen->self_ns + 1) / ((double)spans->total_ns + 1));
}

struct figure figure_sampled(struct figure figure, double unseen, double spread, double probe_ns)
{
    double error =
        hypot(SPREADS_IN_AN_ERROR * spread, WINDOW_BIAS * unseen + WINDOW_PROBE_BIAS * probe_ns);
    return figure_estimated(figure.value, fmax(figure.error, error),
                            figure_is_noise(figure) ? figure.why : why_sampled);
}
