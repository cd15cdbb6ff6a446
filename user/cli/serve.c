#include <errno.h>
#include <string.h>

#include "base/stop.h"
#include "cli/runner.h"
#include "serve/http.h"
#include "serve/otlp.h"
#include "serve/roster.h"

#define DEFAULT_ADDRESS "127.0.0.1:9780"
#define DEFAULT_RETENTION_NS (300 * NS_PER_S)
#define DEFAULT_MAX_SERIES 100000
#define MAX_LOGGED_FAILURES 20 /* for each reason; the metric counts the rest */

struct agent {
    struct runner run;
    struct roster roster;
    struct agent_stats stats;
    struct http *http;
    struct otlp *otlp;
    struct watch expiry;
};

static void take(void *context, struct snapshot *snapshot)
{
    struct agent *agent = context;
    session_snapshot(agent->run.session, snapshot);
    snapshot->agent = agent->stats;
    snapshot->agent.targets = snapshot->processes.len;
    if (agent->otlp)
        otlp_count(agent->otlp, &snapshot->agent);
    roster_present(&agent->roster, snapshot, monotonic_ns());
}

static void expire(void *context)
{
    struct agent *agent = context;
    struct arena scratch = {0};
    labels_vec running = session_labels(agent->run.session, &scratch);
    roster_expire(&agent->roster, &running, monotonic_ns());
    arena_release(&scratch);
}

static void on_retire(void *context, const struct process_stats *process)
{
    roster_retire(&((struct agent *)context)->roster, process, monotonic_ns());
}

static void on_failure(void *context, const struct error *error)
{
    struct agent *agent = context;
    enum attach_failure reason = error->code == EACCES || error->code == EPERM ? FAILURE_PERMISSION
                                 : error->code == ENOSPC                       ? FAILURE_LIMIT
                                 : error->code == ENODATA                      ? FAILURE_NO_SITES
                                                                               : FAILURE_OTHER;
    if (agent->stats.attach_failures[reason]++ < MAX_LOGGED_FAILURES)
        print_failure(error);
}

static void on_export_failure(const struct error *error)
{
    print_failure(error);
}

static int parse_grouping(const char *labels, unsigned *grouping, struct error *error)
{
    static const char *const names[] = {"pid", "runtime", "process", "container", "service"};
    *grouping = labels ? 0 : GROUP_BY_ALL;
    while (labels && *labels) {
        size_t length = strcspn(labels, ","), i = 1;
        while (i < COUNT_OF(names) &&
               (strlen(names[i]) != length || strncmp(labels, names[i], length) != 0))
            i++;
        if (i == COUNT_OF(names))
            return fail(error,
                        "--group-by takes the labels to keep, from runtime, process, container "
                        "and service, not \"%.*s\"",
                        (int)length, labels);
        *grouping |= 1U << i;
        labels += length + (labels[length] == ',');
    }
    return 0;
}

static int configure(struct agent *agent, const struct options *options)
{
    struct error *error = &agent->run.error;
    /* getopt takes an optional value only after "=". */
    bool labels_follow = options->group_by && options->operand_count == 1;
    if (options->operand_count && !labels_follow)
        return fail(error,
                    "serve takes no \"%s\"; select processes with -p, --match, --cgroup or --all",
                    options->operands[0]);
    if (parse_grouping(labels_follow ? options->operands[0] : options->group_by,
                       &agent->roster.grouping, error) < 0)
        return -1;
    agent->roster.retention_ns = options->retention_ns ?: DEFAULT_RETENTION_NS;
    agent->stats = (struct agent_stats){.present = true,
                                        .started_unix_ns = unix_ns(),
                                        .max_targets = options->max_targets ?: HOST_MAX_TARGETS,
                                        .max_series = options->max_series ?: DEFAULT_MAX_SERIES};
    return 0;
}

static int open_session(struct agent *agent)
{
    struct session_options session = runner_host_session(&agent->run);
    session.gives_no_advice = true;
    session.on_failure = session.on_parser_failure = on_failure;
    session.on_retire = on_retire;
    session.context = agent;
    if (runner_open_session(&agent->run, session, WAIT_POLLING) < 0)
        return -1;
    return loop_every(&agent->run.loop, &agent->expiry, NS_PER_S, expire, agent, &agent->run.error);
}

static int serve(struct agent *agent)
{
    const struct options *options = agent->run.options;
    struct error *error = &agent->run.error;
    struct supplier supplier = {take, agent};
    if (runner_start_loop(&agent->run) < 0)
        return print_failure(error);
    agent->http = http_open(&agent->run.loop, options->listen ?: DEFAULT_ADDRESS, supplier, error);
    if (!agent->http)
        return error->code == EINVAL ? print_misuse(error) : print_failure(error);
    if (open_session(agent) < 0)
        return print_failure(error);
    struct otlp_options pushing = {options->otlp, options->interval_ns, on_export_failure};
    enum otlp_setting setting = otlp_setting(&pushing);
    if (setting == OTLP_TURNED_OFF)
        print_notice("Not pushing over OTLP: OTEL_SDK_DISABLED or OTEL_METRICS_EXPORTER says so.");
    if (setting == OTLP_WANTED) {
        agent->otlp = otlp_open(&agent->run.loop, &pushing, supplier, error);
        if (!agent->otlp)
            return error->code == EINVAL ? print_misuse(error) : print_failure(error);
    }

    runner_await_plans(&agent->run);
    size_t targets = session_count_targets(agent->run.session);
    if (options->pids.len || !selectors_are_empty(&agent->run.selectors))
        print_notice("Tracing %zu process%s so far. Serving http://%s/metrics", targets,
                     targets == 1 ? "" : "es", http_address(agent->http));
    else
        print_notice("Tracing nothing: select processes with -p, --match, --cgroup or --all. "
                     "Serving http://%s/metrics",
                     http_address(agent->http));
    while (!stop_is_requested())
        loop_run_once(&agent->run.loop, -1);
    return STATUS_OK;
}

int run_serve(const struct options *options)
{
    struct agent agent = {.roster.recent.window_ns = ROSTER_RECENT_NS};
    if (configure(&agent, options) < 0)
        return print_misuse(&agent.run.error);
    int status = runner_init(&agent.run, options);
    if (status == STATUS_OK)
        status = serve(&agent);
    otlp_free(agent.otlp);
    agent.otlp = NULL;
    http_free(agent.http);
    loop_remove(&agent.run.loop, &agent.expiry);
    runner_release(&agent.run);
    roster_release(&agent.roster);
    return status;
}
