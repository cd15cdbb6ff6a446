#include "cli/runner.h"

#include "base/stop.h"
#include "cli/signals.h"

#define HOST_BUDGET 0.005
#define HOST_SAVING_NS (10 * NS_PER_S)

int runner_init(struct runner *runner, const struct options *options)
{
    *runner = (struct runner){.options = options, .selectors.all = options->all, .loop.epoll = -1};
    vec_each(pattern, &options->patterns)
        if (selectors_add_pattern(&runner->selectors, *pattern, &runner->error) < 0)
            return print_misuse(&runner->error);
    vec_each(path, &options->cgroups)
        if (selectors_add_cgroup(&runner->selectors, *path, &runner->error) < 0)
            return print_misuse(&runner->error);
    return planning_init(&runner->planning, options);
}

void runner_release(struct runner *runner)
{
    session_free(runner->session);
    selectors_release(&runner->selectors);
    loop_release(&runner->loop);
    planning_release(&runner->planning);
}

int runner_start_loop(struct runner *runner)
{
    if (loop_init(&runner->loop, &runner->error) < 0)
        return -1;
    return signals_catch(&runner->loop, &runner->mask, &runner->error);
}

struct session_options runner_host_session(const struct runner *runner)
{
    const struct options *options = runner->options;
    return (struct session_options){
        .limits = engine_limits_for((uint32_t)(options->max_targets ?: HOST_MAX_TARGETS)),
        .budget = {HOST_BUDGET, HOST_SAVING_NS},
        .follow = true};
}

int runner_open_session(struct runner *runner, struct session_options session,
                        enum wait_policy policy)
{
    const struct options *options = runner->options;
    session.link = options->link;
    session.full_command = options->full_command;
    session.selectors = selectors_are_empty(&runner->selectors) ? NULL : &runner->selectors;
    session.first_pid = options->pids.len ? (int)*options->pids.at : 0;
    if (options->max_overhead > 0)
        session.budget.share = options->max_overhead;
    runner->session =
        session_open(&runner->loop, &runner->planning.planner, &session, &runner->error);
    if (!runner->session)
        return -1;
    vec_each(pid, &options->pids)
        if (session_add(runner->session, (int)*pid, policy, &runner->error) < 0)
            return -1;
    return 0;
}

void runner_await_plans(struct runner *runner)
{
    while (session_is_planning(runner->session) && !stop_is_requested())
        loop_run_once(&runner->loop, -1);
}
