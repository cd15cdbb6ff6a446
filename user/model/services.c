#include "model/services.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/merge.h"

static uint64_t longest_open_pause(const struct process_stats *process)
{
    uint64_t longest_ns = 0;
    vec_each(pause, &process->open_pauses)
        longest_ns = MAX(longest_ns, pause->elapsed_ns);
    return longest_ns;
}

double process_paused_share(const struct process_stats *process)
{
    double paused_ns = (double)process->pauses.total_ns +
                       (double)process->distorted.pauses.total_ns +
                       (double)longest_open_pause(process);
    return process->duration_ns ? fmin(1, paused_ns / (double)process->duration_ns) : 0;
}

uint64_t process_longest_pause(const struct process_stats *process)
{
    uint64_t ended_ns = MAX(process->pauses.max_ns, process->distorted.pauses.max_ns),
             open_ns = longest_open_pause(process);
    return MAX(ended_ns, open_ns);
}

uint64_t process_waiting_ns(const struct process_stats *process)
{
    return process->pause_time.run_queue_ns + process->pause_time.throttled_ns;
}

bool process_is_idle(const struct process_stats *process)
{
    bool is_idle = process->has_collections && !process_collection_total(process) &&
                   !process->pauses.count && !process->open_pauses.len && !process->phases.len &&
                   !process->collections_lower_bound && !process->pauses_lower_bound &&
                   !process->allocations.len;
    vec_each(counter, &process->counters)
        is_idle &= !counter->count;
    vec_each(site, &process->missing)
        is_idle &= !site->warning;
    return is_idle;
}

int process_worst_first(const struct process_stats *a, const struct process_stats *b)
{
    return ORDER(process_is_idle(a), process_is_idle(b))
               ?: ORDER(process_paused_share(b), process_paused_share(a))
               ?: ORDER(a->pid, b->pid) ?: ORDER(a->started_unix_ns, b->started_unix_ns);
}

static int by_rank(const void *a, const void *b)
{
    return process_worst_first(*(const struct process_stats *const *)a,
                               *(const struct process_stats *const *)b);
}

static struct service *service_of(struct snapshot *snapshot, const struct process_stats *process)
{
    vec_each(service, &snapshot->services)
        if (text_equal(service->sum.service, process->service) &&
            text_equal(service->sum.container, process->container) &&
            text_equal(service->sum.runtime, process->runtime))
            return service;
    return vec_push(&snapshot->arena, &snapshot->services,
                    {.sum = {.service = process->service,
                             .container = process->container,
                             .runtime = process->runtime,
                             .name = process->name,
                             .command = process->command}});
}

/* The worst comes last, because the last one's gauges are kept. */
static void add_up(struct arena *arena, struct service *service)
{
    for (size_t i = service->busy ?: service->members.len; i-- > 0;)
        process_merge(arena, &service->sum, service->members.at[i]);
    /* A phase that ran in any of them did run. */
    size_t kept = 0;
    vec_each(idle, &service->sum.not_run) {
        bool ran = false;
        vec_each(phase, &service->sum.phases)
            ran |= text_ends(phase->path, text_basename(idle->path));
        if (!ran)
            service->sum.not_run.at[kept++] = *idle;
    }
    service->sum.not_run.len = kept;
}

void services_group(struct snapshot *snapshot)
{
    VEC(const struct process_stats *) ranked = {0};
    vec_each(process, &snapshot->processes)
        vec_push(&snapshot->arena, &ranked, process);
    vec_sort(&ranked, by_rank);
    snapshot->services.len = 0;
    vec_each(process, &ranked) {
        struct service *service = service_of(snapshot, *process);
        vec_push(&snapshot->arena, &service->members, *process);
        service->busy += !process_is_idle(*process);
    }
    vec_each(service, &snapshot->services)
        add_up(&snapshot->arena, service);
}
