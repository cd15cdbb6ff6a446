#include "model/services.h"

#include "base/text.h"
#include "model/process_figures.h"

enum gct_role process_ranking_role(const struct process_stats *process)
{
    return !process->has_pauses && process_has_role(process, GCT_ROLE_ASSIST) ? GCT_ROLE_ASSIST
                                                                              : GCT_ROLE_PAUSE;
}

double process_paused_share(const struct process_stats *process)
{
    return process_role(process, process_ranking_role(process)).share.value;
}

int process_worst_first(const struct process_stats *a, const struct process_stats *b)
{
    return ORDER(process_is_idle(a), process_is_idle(b))
               ?: ORDER(process_paused_share(b), process_paused_share(a))
               ?: ORDER(a->labels.pid, b->labels.pid) ?: ORDER(a->labels.started_unix_ns, b->labels.started_unix_ns);
}

static int by_rank(const void *a, const void *b)
{
    return process_worst_first(*(const struct process_stats *const *)a,
                               *(const struct process_stats *const *)b);
}

static struct service *service_of(struct snapshot *snapshot, const struct process_stats *process)
{
    vec_each(service, &snapshot->services)
        if (text_equal(service->sum.labels.service, process->labels.service) &&
            text_equal(service->sum.labels.container, process->labels.container) &&
            text_equal(service->sum.labels.runtime, process->labels.runtime))
            return service;
    return vec_push(&snapshot->arena, &snapshot->services,
                    {.sum = {.labels.service = process->labels.service,
                             .labels.container = process->labels.container,
                             .labels.runtime = process->labels.runtime,
                             .labels.name = process->labels.name,
                             .labels.command = process->labels.command}});
}

/* Merges the worst member last, because process_merge() keeps the last gauges. */
static void add_up(struct arena *arena, struct service *service)
{
    for (size_t i = service->busy ?: service->members.len; i-- > 0;)
        process_merge(arena, &service->sum, service->members.at[i]);
    /* A phase that ran in any member comes off the sum's list of phases that did not run. */
    size_t kept = 0;
    vec_each(idle, &service->sum.not_run)
        if (!process_has_phase_named(&service->sum, text_basename(idle->path)))
            service->sum.not_run.at[kept++] = *idle;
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
