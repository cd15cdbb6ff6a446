#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "support/serve.h"

#define DASHBOARD "deploy/grafana/dashboard.json"
#define ALERTS "deploy/prometheus/alerts.yaml"
#define UNIT "deploy/systemd/gctrace.service"
#define PERF_DROP_IN "deploy/systemd/perf-links.conf"
#define DAEMONSET "deploy/container/daemonset.yaml"

SUITE(deploy);

/* What follows the first `start` in the file, up to any of the characters in `ends`. */
static const char *text_after(const char *path, const char *start, const char *ends)
{
    const char *at = strstr(read_text(path), start);
    cr_assert(at, "%s has no %s", path, start);
    at += strlen(start);
    return arena_strndup(&test_arena, at, strcspn(at, ends));
}

static words split(const char *text, const char *separator)
{
    return words_from_lines(format("%s\n", replace(text, separator, "\n")));
}

/* It never answers, which is enough for the agent to count its exports. */
static const char *silent_receiver(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 8) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    return format("http://127.0.0.1:%d", ntohs(address.sin_port));
}

/* In a pid namespace of its own, it has a service. */
static struct server serve_planted_collector(words options)
{
    struct child *collector = workload_start(WORDS(
        "unshare", "--pid", "--kill-child", compile_fixture("dashboard.c", WORDS("gcc", "-O0"))));
    return serve_start(
        words_join(WORDS("-p", format("%d", collector->pid), "--profile",
                         "tests/fixtures/dashboard.yaml", "--otlp", silent_receiver()),
                   options));
}

/* Fills in the variables as Grafana does when "All" is chosen. */
static const char *interpolate(json_t *dashboard, const char *query)
{
    size_t i;
    json_t *variable;
    json_array_foreach(value_at(dashboard, "templating.list"), i, variable) {
        if (text_equal(string_at(variable, "type"), "query"))
            query = replace(query, format("$%s", string_at(variable, "name")),
                            string_at(variable, "allValue"));
    }
    return replace(query, "$__rate_interval", "1m");
}

static void assert_panels_have_data(struct server prometheus)
{
    json_t *dashboard = parse_json(read_text(DASHBOARD)), *panel, *target;
    size_t i, j, queries = 0;
    json_array_foreach(value_at(dashboard, "panels"), i, panel) {
        json_array_foreach(json_object_get(panel, "targets"), j, target) {
            /* The comparison leaves out NaN, which Grafana draws as no data. */
            prometheus_await(
                prometheus, format("(%s) >= 0", interpolate(dashboard, string_at(target, "expr"))));
            queries++;
        }
    }
    cr_assert(queries > 0);
}

static void assert_variables_have_choices(struct server prometheus)
{
    json_t *dashboard = parse_json(read_text(DASHBOARD)), *variable;
    size_t i;
    json_array_foreach(value_at(dashboard, "templating.list"), i, variable) {
        if (!text_equal(string_at(variable, "type"), "query"))
            continue;
        const char *name = string_at(variable, "name");
        const char *series = replace(replace(string_at(variable, "query"), "label_values(", ""),
                                     format(", %s)", name), "");
        json_t *result = prometheus_query(prometheus, interpolate(dashboard, series));
        cr_assert(json_array_size(result), "no series for the variable %s", name);
        cr_assert(*string_at(json_array_get(result, 0), format("metric.%s", name)));
    }
}

Test(deploy, every_dashboard_query_returns_data)
{
    struct server prometheus = prometheus_start(serve_planted_collector(NULL), false);
    assert_panels_have_data(prometheus);
    assert_variables_have_choices(prometheus);
}

Test(deploy, every_dashboard_query_returns_data_when_only_the_runtime_label_is_kept)
{
    assert_panels_have_data(
        prometheus_start(serve_planted_collector(WORDS("--group-by=runtime")), false));
}

/* promtool's cases invent their series, so they would not notice a metric's new name. */
Test(deploy, alerts_select_series_that_the_agent_has)
{
    struct server prometheus = prometheus_start(serve_planted_collector(NULL), false);
    const char *at = strstr(read_text(ALERTS), "gctrace_");
    cr_assert(at);
    for (; at; at = strstr(at + 1, "gctrace_")) {
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        if (at[length] == '{')
            length = strcspn(at, "}") + 1;
        prometheus_await(prometheus, arena_strndup(&test_arena, at, length));
    }
}

Test(deploy, alerts_pass_promtool)
{
    run_ok(WORDS(cached("promtool"), "check", "rules", "--lint-fatal", ALERTS));
    run_ok(WORDS(cached("promtool"), "test", "rules", "deploy/prometheus/alerts.test.yaml"));
}

Test(deploy, systemd_accepts_the_unit_and_its_drop_in)
{
    const char *unit = replace(read_text(UNIT), "/usr/bin/gctrace", gctrace_path());
    const char *path = scratch_write("gctrace.service", unit);
    run_ok(WORDS("install", "-D", "-m644", PERF_DROP_IN, format("%s.d/perf-links.conf", path)));
    struct outcome outcome = run(WORDS("systemd-analyze", "verify", path));
    assert_status(outcome, 0);
    /* A setting that it does not understand is only a warning, which names the file. */
    assert_lacks(outcome.err, "gctrace");
}

/* Turns "BPF, PERFMON" into "-all,+bpf,+perfmon". */
static const char *setpriv_set(const char *names)
{
    char *set = format("-all,+%s", replace(names, ", ", ",+"));
    for (char *at = set; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return set;
}

static const char *unit_capabilities(const char *path, const char *setting)
{
    const char *names = text_after(path, format("\n%s=", setting), "\n");
    return replace(replace(names, " ", ", "), "CAP_", "");
}

static const char *granted_by_unit(const char *setting, bool with_drop_in)
{
    const char *names = unit_capabilities(UNIT, setting);
    return setpriv_set(
        with_drop_in ? format("%s, %s", names, unit_capabilities(PERF_DROP_IN, setting)) : names);
}

static void check_unit_traces_another_user(const char *link)
{
    const char *script = "import gc, os; gc.disable(); print('ready'); os.read(0, 1)\n"
                         "for _ in range(7): gc.collect()\n"
                         "print('{}'); os.read(0, 1)";
    struct child *python =
        workload_start(WORDS("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                             "--pdeathsig=keep", "/usr/bin/python3", "-Iuc", script));
    const char *options = format("-p %d --listen 127.0.0.1:0 --link %s", python->pid,
                                 usable_link((struct way){.link = link}));
    words arguments = split(replace(text_after(UNIT, "\nExecStart=/usr/bin/gctrace ", "\n"),
                                    "$GCTRACE_OPTIONS", options),
                            " ");
    bool perf = text_equal(link, "perf");
    const char *ambient = granted_by_unit("AmbientCapabilities", perf);
    /* The user is from the range of DynamicUser. */
    struct server agent = serve_await(child_start(words_join(
        WORDS("setpriv", "--reuid=61184", "--regid=61184", "--clear-groups", "--pdeathsig=keep",
              "--no-new-privs", "--bounding-set", granted_by_unit("CapabilityBoundingSet", perf),
              "--inh-caps", ambient, "--ambient-caps", ambient, gctrace_path()),
        arguments)));
    workload_work(python, 1);
    serve_await_sum(agent, "gctrace_collections_total", NULL, 7);
    serve_stop(agent);
}

Test(deploy, the_units_capabilities_trace_another_users_process)
{
    check_unit_traces_another_user("multi");
}

Test(deploy, the_drop_ins_capabilities_allow_perf_links)
{
    check_unit_traces_another_user("perf");
}

/* The selectors are broad, so the agent gets a pid namespace with nobody else in it. */
static struct server serve_alone(words wrapper, words arguments)
{
    words alone = words_join(WORDS("unshare", "--pid", "--kill-child", "--mount-proc"), wrapper);
    return serve_await(
        child_start(words_join(words_join(alone, WORDS(gctrace_path())), arguments)));
}

Test(deploy, gctrace_serves_with_the_example_options)
{
    const char *options = text_after("deploy/systemd/gctrace.env", "\nGCTRACE_OPTIONS=\"", "\"");
    const char *group = scratch_cgroup();
    assert_contains(options, "--cgroup /system.slice");
    options = replace(options, "/system.slice", group);
    struct server agent =
        serve_alone(NULL, split(format("serve --listen 127.0.0.1:0 %s", options), " "));
    assert_lacks(serve_stop(agent).err, "Tracing nothing");
    cr_assert(rmdir(group) == 0);
}

Test(deploy, gctrace_serves_with_the_daemonsets_arguments_and_capabilities)
{
    usable_link((struct way){.link = "multi"});
    const char *arguments = replace(text_after(DAEMONSET, " args: [", "]"), "\"", "");
    const char *port = text_after(DAEMONSET, "containerPort: ", "}");
    arguments = replace(arguments, format("$(POD_IP):%s", port), "127.0.0.1:0");
    assert_contains(arguments, "--listen=127.0.0.1:0");
    struct server agent = serve_alone(WORDS("setpriv", "--no-new-privs", "--bounding-set",
                                            setpriv_set(text_after(DAEMONSET, " add: [", "]"))),
                                      split(arguments, ", "));
    const char *health = text_after(DAEMONSET, "httpGet: {path: ", ",");
    assert_count("the status", (uint64_t)http_request(agent, "GET", health, NULL).status, 200);
    assert_lacks(serve_stop(agent).err, "Tracing nothing");
}

/* No container engine runs here, so this makes the image's steps with the files that it copies. */
Test(deploy, the_image_copies_all_that_make_dist_needs)
{
    const char *file = "deploy/container/Containerfile", *source = scratch_path("src");
    run_ok(WORDS("mkdir", source));
    for (words line = words_from_lines(read_text(file)); *line; line++) {
        words parts = split(*line, " ");
        for (size_t i = 1; text_starts(*line, "COPY ") && !strstr(*line, "--from") && parts[i + 1];
             i++)
            run_ok(WORDS("cp", "-r", "--parents", parts[i], source));
    }
    const char *program = scratch_copy(gctrace_path(), "src/build/gctrace");
    const char *steps = text_after(file, "RUN make ", "\n");
    run_ok(WORDS("env", "-u", "MAKEFLAGS", "-C", source, "sh", "-c",
                 format("make -o build/gctrace %s", steps)));
    cr_assert_str_eq(
        run_ok(WORDS(format("%s/%s/gctrace", source, text_after(file, "--from=build /src/", " ")),
                     "--version")),
        run_ok(WORDS(program, "--version")));
}
