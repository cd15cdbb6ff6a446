#include "findings/facts.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "findings/thresholds.h"

static bool is_among(const string_vec *names, const char *name)
{
    vec_each(known, names)
        if (text_equal(*known, name))
            return true;
    return false;
}

static bool is_costly(const struct facts *facts, double part_of_pauses)
{
    return facts->paused_ns * part_of_pauses + facts->beside_ns >=
               COSTLY_SHARE * facts->traced_ns ||
           (double)facts->process->pauses.max_ns * part_of_pauses >= LONG_PAUSE_NS;
}

struct facts facts_of(struct snapshot *snapshot, const struct process_stats *process,
                      const struct process_stats *member, const struct guide *guide)
{
    const struct pause_time *time = &process->pause_time;
    struct facts facts = {.arena = &snapshot->arena,
                          .snapshot = snapshot,
                          .process = process,
                          .member = member,
                          .guide = guide,
                          .traced_ns = (double)process->duration_ns,
                          .paused_ns = (double)process->pauses.total_ns,
                          .waited_ns = (double)time->run_queue_ns + (double)time->throttled_ns};
    facts.working = facts.paused_ns > 0 ? fmax(0, 1 - facts.waited_ns / facts.paused_ns) : 1;
    vec_each(phase, &process->phases) {
        double ns = (double)phase->self_ns;
        facts.stalled_ns += phase->role == GCT_ROLE_STALL ? ns : 0;
        facts.beside_ns += phase->role == GCT_ROLE_STALL || phase->role == GCT_ROLE_ASSIST ? ns
                           : phase->role == GCT_ROLE_CONCURRENT ? ns * CONCURRENT_WEIGHT
                                                                : 0;
    }
    facts.is_costly = is_costly(&facts, 1);
    facts.is_costly_at_work = is_costly(&facts, facts.working);
    return facts;
}

/* Such as a server's workers. Those that ran in turn never needed their memory at once. */
size_t facts_copies(const struct facts *facts)
{
    const struct process_stats *process = facts->member;
    uint64_t midway = process->started_unix_ns + process->duration_ns / 2;
    size_t copies = 1;
    vec_each(other, &facts->snapshot->processes) {
        bool was_running = facts->snapshot->is_interval
                               ? other->duration_ns > 0
                               : midway - other->started_unix_ns <= other->duration_ns;
        copies += other != process && was_running && text_equal(other->name, process->name) &&
                  text_equal(other->runtime, process->runtime) &&
                  text_equal(other->service, process->service) &&
                  text_equal(other->container, process->container);
    }
    return copies;
}

static enum source source_of(const struct guide *guide, const char *kind, const char *cause)
{
    if (is_among(&guide->explicit_causes, cause))
        return SOURCE_EXPLICIT;
    if (text_equal(cause, "shutdown"))
        return SOURCE_SHUTDOWN;
    return !guide->full_kinds.len || is_among(&guide->full_kinds, kind) ? SOURCE_FULL
                                                                        : SOURCE_YOUNG;
}

static void add_pauses(struct tally_of_source *tally, const struct histogram *spans)
{
    tally->paused_ns += (double)spans->total_ns;
    tally->longest_ns = fmax(tally->longest_ns, (double)spans->max_ns);
}

/* Whether every collection of this kind came from these sources. */
static bool is_all_from(const struct facts *facts, const char *kind, unsigned sources)
{
    bool all = source_of(facts->guide, kind, NULL) & sources, any = false;
    vec_each(row, &facts->process->collections) {
        if (!text_equal(row->kind, kind))
            continue;
        all = (all || !any) && (source_of(facts->guide, kind, row->cause) & sources);
        any = true;
    }
    return all;
}

struct tally_of_source facts_from(const struct facts *facts, unsigned sources)
{
    const struct process_stats *process = facts->process;
    struct tally_of_source tally = {0};
    vec_each(row, &process->collections)
        if (source_of(facts->guide, row->kind, row->cause) & sources)
            tally.collections += (double)row->count;
    vec_each(row, &process->pause_kinds)
        if (source_of(facts->guide, row->kind, row->cause) & sources)
            add_pauses(&tally, &row->spans);
    /* An early recording has the kinds only on its outermost phases, and no cause there. */
    vec_each(phase, &process->phases)
        if (!process->pause_kinds.len && phase->role == GCT_ROLE_PAUSE &&
            !strchr(phase->path, '/') && is_all_from(facts, phase->kind, sources))
            add_pauses(&tally, &phase->spans);
    return tally;
}

double facts_share_in(const struct facts *facts, const string_vec *names, double *longest_ns)
{
    double inside_ns = 0, armed_ns = facts->paused_ns;
    *longest_ns = 0;
    vec_each(phase, &facts->process->phases) {
        if (phase->role != GCT_ROLE_PAUSE)
            continue;
        armed_ns -= strchr(phase->path, '/') ? 0 : (double)phase->unarmed_ns;
        if (!is_among(names, text_basename(phase->path)))
            continue;
        inside_ns += (double)phase->spans.total_ns;
        *longest_ns = fmax(*longest_ns, (double)phase->spans.max_ns);
    }
    return armed_ns > 0 ? fmin(1, inside_ns / armed_ns) : 0;
}
