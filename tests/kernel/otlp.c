#include <sys/utsname.h>

#include <signal.h>
#include <string.h>

#include "base/units.h"
#include "support/serve.h"
#include "support/toy.h"

SUITE(otlp);

/* So long that only the first export and the last one happen. */
#define SELDOM "--interval", "60m"
#define PAUSES "gctrace.pause.duration{}"

struct receiver {
    struct child *child;
    const char *url;
};

static struct receiver receiver_start(words answers)
{
    struct child *child = child_start(
        words_join(WORDS(cached("otel/bin/python"), "tests/fixtures/otlp_receiver.py"), answers));
    return (struct receiver){child, child_await_line(child, child->out, "http", 1)};
}

static json_t *nth_request(struct receiver receiver, unsigned nth)
{
    return parse_json(child_await_line(receiver.child, receiver.child->out, "{", nth));
}

static json_t *all_requests(struct receiver receiver)
{
    child_signal(receiver.child, SIGKILL);
    json_t *requests = json_array();
    for (words line = words_from_lines(child_wait(receiver.child).out) + 1; *line; line++)
        json_array_append_new(requests, parse_json(*line));
    return requests;
}

/* Its environment is only these variables, so no proxy or endpoint of the machine applies. */
static words serve_command(words variables, words options)
{
    return words_join(words_join(WORDS("env", "-i"), variables),
                      words_join(GCTRACE("serve", "--listen", "127.0.0.1:0"), options));
}

static struct child *agent_start(words variables, words options)
{
    struct child *agent = child_start(serve_command(variables, options));
    child_await_line(agent, agent->err, "Tracing", 1);
    return agent;
}

static const char *agent_stop(struct child *agent)
{
    child_signal(agent, SIGTERM);
    struct outcome outcome = child_wait(agent);
    assert_status(outcome, 0);
    return outcome.err;
}

static const char *await_complaint(struct child *agent)
{
    return child_await_line(agent, agent->err, "gctrace: cannot export to ", 1);
}

static json_t *member(json_t *object, const char *group, const char *name)
{
    json_t *value = json_object_get(value_at(object, group), name);
    cr_assert(value, "no %s in %s", name, json_dumps(object, 0));
    return value;
}

static void assert_attribute(json_t *resource, const char *name, const char *expected)
{
    cr_assert_str_eq(json_string_value(member(resource, "attributes", name)), expected);
}

/* The agent's own has no pid. */
static json_t *resource_of(json_t *request, int pid)
{
    json_t *resources = value_at(request, "resources"), *found = NULL;
    for (size_t i = 0; i < json_array_size(resources); i++) {
        json_t *resource = json_array_get(resources, i);
        if (json_integer_value(json_object_get(value_at(resource, "attributes"), "process.pid")) !=
            pid)
            continue;
        cr_assert_null(found, "two resources for %d", pid);
        found = resource;
    }
    cr_assert(found, "no resource for %d", pid);
    return found;
}

static json_t *last_request(struct receiver receiver)
{
    json_t *requests = all_requests(receiver);
    cr_assert(json_array_size(requests), "no request arrived");
    return json_array_get(requests, json_array_size(requests) - 1);
}

static void assert_exports(json_t *request, const char *result, uint64_t expected)
{
    json_t *point = member(resource_of(request, 0), "points",
                           format("gctrace.otlp.exports{result=%s}", result));
    assert_count(result, number_at(point, "value"), expected);
}

Test(otlp, each_process_is_a_resource_with_the_counts_of_its_oracle)
{
    struct receiver receiver = receiver_start(WORDS("200"));
    struct child *toys[] = {workload_start(WORDS(scratch_copy(TOY("-O2"), "one"))),
                            workload_start(WORDS(scratch_copy(TOY("-O2"), "t\xffo")))};
    uint64_t before_ns = unix_ns();
    struct child *agent =
        agent_start(NULL, WORDS("--otlp", receiver.url, TOY_PROFILE, "-p",
                                format("%d", toys[0]->pid), "-p", format("%d", toys[1]->pid)));
    uint64_t after_ns = unix_ns();
    workload_work(toys[1], 1);
    json_t *oracles[] = {workload_work(toys[0], 1), workload_work(toys[1], 2)};
    agent_stop(agent);

    json_t *request = last_request(receiver);
    cr_assert_str_eq(string_at(request, "path"), "/v1/metrics");
    cr_assert_str_eq(string_at(request, "headers.content-type"), "application/x-protobuf");
    struct utsname system;
    uname(&system);
    for (size_t i = 0; i < COUNT_OF(toys); i++) {
        json_t *resource = resource_of(request, toys[i]->pid);
        assert_attribute(resource, "process.executable.name", i ? "t\\xffo" : "one");
        assert_attribute(resource, "process.runtime.name", "toy");
        assert_attribute(resource, "service.name", "gctrace");
        assert_attribute(resource, "host.name", system.nodename);
        for (words kind = WORDS("minor", "major"); *kind; kind++) {
            json_t *point =
                member(resource, "points", format("gctrace.collections{kind=%s}", *kind));
            assert_count(*kind, number_at(point, "value"), number_at(oracles[i], *kind));
        }
        json_t *pauses = member(resource, "points", PAUSES);
        assert_count("pauses", number_at(pauses, "count"), number_at(oracles[i], "collect.count"));
        uint64_t overhead_ns =
            number_at(member(resource, "points", "gctrace.overhead{}"), "value_ns");
        assert_between("sum", number_at(pauses, "sum_ns"),
                       number_at(oracles[i], "collect.inside_ns") - overhead_ns,
                       number_at(oracles[i], "collect.outside_ns"));
        assert_between("start", number_at(pauses, "start_ns"), before_ns, after_ns);
    }
}

Test(otlp, planted_pause_is_in_the_bucket_that_holds_it)
{
    struct receiver receiver = receiver_start(WORDS("200"));
    struct child *python =
        workload_start(WORDS("/usr/bin/python3", "tests/fixtures/cpython_planted.py"));
    struct child *agent =
        agent_start(NULL, WORDS("--otlp", receiver.url, "-p", format("%d", python->pid)));
    uint64_t start_ns = monotonic_ns();
    json_t *oracle = workload_work(python, 1);
    uint64_t outside_ns = monotonic_ns() - start_ns;
    agent_stop(agent);

    json_t *pauses = member(resource_of(last_request(receiver), python->pid), "points", PAUSES);
    cr_assert_str_eq(string_at(pauses, "type"), "exponential_histogram");
    cr_assert_str_eq(string_at(pauses, "unit"), "s");
    assert_count("scale", number_at(pauses, "scale"), 4);
    assert_count("pauses", number_at(pauses, "count"), 1);
    uint64_t pause_ns = number_at(pauses, "sum_ns");
    assert_between("pause", pause_ns,
                   number_at(oracle, "finalizer") + number_at(oracle, "weakref_callback") +
                       number_at(oracle, "deallocation"),
                   outside_ns);
    json_t *bucket = json_array_get(value_at(pauses, "buckets"), 0);
    assert_count("in the bucket", number_at(bucket, "count"), 1);
    assert_between("bucket", pause_ns, number_at(bucket, "above_ns"),
                   number_at(bucket, "through_ns"));
}

static void check_retried(const char *answer, uint64_t least_wait_ns)
{
    struct receiver receiver = receiver_start(WORDS(answer, "200"));
    struct child *agent = agent_start(WORDS("OTEL_EXPORTER_OTLP_TIMEOUT=1000"),
                                      WORDS("--otlp", receiver.url, SELDOM));
    json_t *first = nth_request(receiver, 1), *second = nth_request(receiver, 2);
    cr_assert_str_eq(string_at(first, "digest"), string_at(second, "digest"));
    cr_assert_geq(number_at(second, "at_ns") - number_at(first, "at_ns"), least_wait_ns);
    agent_stop(agent);
    assert_exports(last_request(receiver), "retried", 1);
}

Test(otlp, status_429_is_retried_no_sooner_than_retry_after)
{
    check_retried("429:2", 2 * NS_PER_S);
}

Test(otlp, gateway_errors_are_retried_after_a_backoff)
{
    for (words answer = WORDS("502", "503", "504"); *answer; answer++)
        check_retried(*answer, NS_PER_S / 2);
}

Test(otlp, closed_connection_and_timeout_are_retried)
{
    check_retried("close", NS_PER_S / 2);
    check_retried("hang", NS_PER_S);
}

Test(otlp, retry_carries_the_newest_numbers_and_backoff_grows)
{
    struct receiver receiver = receiver_start(WORDS("503", "503", "200"));
    struct child *agent =
        agent_start(WORDS("OTEL_METRIC_EXPORT_INTERVAL=50"), WORDS("--otlp", receiver.url));
    json_t *second = nth_request(receiver, 2), *third = nth_request(receiver, 3);
    cr_assert_geq(number_at(third, "at_ns") - number_at(second, "at_ns"), NS_PER_S);
    assert_exports(third, "retried", 2);
    const char *log = agent_stop(agent), *complaint = strstr(log, "HTTP 503");
    cr_assert(complaint, "%s", log);
    assert_lacks(complaint + 1, "HTTP 503");
}

static void check_dropped(const char *answer, const char *complaint)
{
    struct receiver receiver = receiver_start(WORDS(answer, "200"));
    struct child *agent = agent_start(NULL, WORDS("--otlp", receiver.url, SELDOM));
    assert_contains(await_complaint(agent), complaint);
    agent_stop(agent);
    json_t *requests = all_requests(receiver);
    assert_count("requests", json_array_size(requests), 2);
    assert_exports(json_array_get(requests, 1), "retried", 0);
    assert_exports(json_array_get(requests, 1), "dropped", 1);
}

Test(otlp, other_statuses_are_neither_retried_nor_followed)
{
    check_dropped("400", "HTTP 400");
    check_dropped("500", "HTTP 500");
    check_dropped("307", "HTTP 307");
}

Test(otlp, partial_success_is_reported_and_not_retried)
{
    check_dropped("partial", "rejected 3 data points: too \\x1b[1mold");
}

Test(otlp, endless_answer_is_cut_off)
{
    check_dropped("endless", "too long");
}

Test(otlp, hanging_receiver_stops_neither_tracing_nor_scrapes_nor_exit)
{
    struct receiver receiver = receiver_start(WORDS("hang"));
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *agent = agent_start(
        WORDS("OTEL_EXPORTER_OTLP_TIMEOUT=0"),
        WORDS("--otlp", receiver.url, "-i", "50ms", TOY_PROFILE, "-p", format("%d", toy->pid)));
    nth_request(receiver, 1);
    uint64_t pauses = number_at(workload_work(toy, 1), "collect.count");

    serve_await_sum(serve_await(agent), "gctrace_pause_duration_seconds_count", NULL,
                    (double)pauses);
    agent_stop(agent);
}

Test(otlp, environment_sets_endpoint_headers_compression_and_resource)
{
    struct receiver receiver = receiver_start(WORDS("200"));
    agent_stop(agent_start(WORDS(format("OTEL_EXPORTER_OTLP_ENDPOINT=%s/base/", receiver.url),
                                 "OTEL_EXPORTER_OTLP_HEADERS=general=1",
                                 "OTEL_EXPORTER_OTLP_METRICS_HEADERS=key = a%20b=, empty=",
                                 "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
                                 "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
                                 "OTEL_RESOURCE_ATTRIBUTES=zone=a%2Cb,service.name=x,host.name=h",
                                 "OTEL_SERVICE_NAME=shop"),
                           NULL));
    json_t *request = last_request(receiver);
    cr_assert_str_eq(string_at(request, "path"), "/base/v1/metrics");
    cr_assert_str_eq(string_at(request, "headers.key"), "a b=");
    cr_assert_str_eq(string_at(request, "headers.empty"), "");
    cr_assert_null(json_object_get(value_at(request, "headers"), "general"));
    cr_assert_str_eq(string_at(request, "headers.content-encoding"), "gzip");
    assert_attribute(resource_of(request, 0), "zone", "a,b");
    assert_attribute(resource_of(request, 0), "service.name", "shop");
    assert_attribute(resource_of(request, 0), "host.name", "h");
}

Test(otlp, explicit_paths_are_kept_and_the_option_beats_the_environment)
{
    struct receiver receiver = receiver_start(WORDS("200"));
    words variables = WORDS(format("OTEL_EXPORTER_OTLP_ENDPOINT=%s/base", receiver.url),
                            format("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=%s", receiver.url));
    agent_stop(agent_start(variables, NULL));
    cr_assert_str_eq(string_at(nth_request(receiver, 1), "path"), "/");
    agent_stop(agent_start(variables, WORDS("--otlp", format("%s/a%%20b?c=d", receiver.url))));
    cr_assert_str_eq(string_at(last_request(receiver), "path"), "/a%20b?c=d");
}

Test(otlp, mutual_tls_works_and_an_unknown_authority_is_refused)
{
    const char *key = scratch_path("key"), *certificate = scratch_path("certificate");
    run_ok(WORDS(cached("otel/bin/openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes",
                 "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                 "-out", certificate));
    struct receiver receiver = receiver_start(WORDS(
        scratch_write("both.pem", format("%s%s", read_text(key), read_text(certificate))), "200"));
    words variables = WORDS(format("OTEL_EXPORTER_OTLP_CERTIFICATE=%s", certificate),
                            format("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE=%s", certificate),
                            format("OTEL_EXPORTER_OTLP_CLIENT_KEY=%s", key));
    words options = WORDS("--otlp", receiver.url, SELDOM);
    assert_contains(agent_stop(agent_start(variables + 1, options)),
                    "OTEL_EXPORTER_OTLP_CERTIFICATE");
    assert_lacks(agent_stop(agent_start(variables, options)), "cannot export");
    nth_request(receiver, 1);
}

Test(otlp, credentials_are_sent_but_never_printed)
{
    struct receiver receiver = receiver_start(WORDS("401"));
    const char *url = format("http://me:secret@%s/secret?secret", receiver.url + strlen("http://"));
    const char *log = agent_stop(
        agent_start(WORDS("OTEL_EXPORTER_OTLP_HEADERS=key=secret"), WORDS("--otlp", url)));
    assert_contains(log, format("%s: it answered HTTP 401", receiver.url));
    assert_lacks(log, "secret");
    cr_assert_str_eq(string_at(last_request(receiver), "headers.authorization"),
                     "Basic bWU6c2VjcmV0");
}

Test(otlp, an_unknown_choice_is_reported_and_ignored)
{
    for (words setting =
             WORDS("OTEL_EXPORTER_OTLP_COMPRESSION=zstd", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
                   "OTEL_SDK_DISABLED=maybe", "OTEL_METRICS_EXPORTER=pigeon");
         *setting; setting++) {
        struct receiver receiver = receiver_start(WORDS("200"));
        struct child *agent =
            child_start(serve_command(WORDS(*setting), WORDS("--otlp", receiver.url)));
        assert_contains(serve_stop(serve_await(agent)).err,
                        arena_strndup(&test_arena, *setting, strcspn(*setting, "=")));
        cr_assert(json_array_size(all_requests(receiver)), "%s", *setting);
    }
}

Test(otlp, the_environment_can_turn_it_off)
{
    struct receiver receiver = receiver_start(WORDS("200"));
    const char *endpoint = format("OTEL_EXPORTER_OTLP_ENDPOINT=%s", receiver.url);
    for (words setting = WORDS("OTEL_SDK_DISABLED=TRUE", "OTEL_METRICS_EXPORTER=none",
                               "OTEL_METRICS_EXPORTER=prometheus");
         *setting; setting++) {
        struct child *agent = child_start(serve_command(WORDS(endpoint, *setting), NULL));
        assert_contains(serve_stop(serve_await(agent)).err, "Not pushing");
    }
    assert_count("requests", json_array_size(all_requests(receiver)), 0);
}

Test(otlp, malformed_settings_are_named_without_their_values)
{
    struct receiver receiver = receiver_start(WORDS("200"));
    const char *endpoint = format("OTEL_EXPORTER_OTLP_ENDPOINT=%s", receiver.url);
    for (words setting = WORDS(format("METRICS_ENDPOINT=file://%s", scratch_path("secret")),
                               "METRICS_ENDPOINT=http://me:secret@127.0.0.1:port", "HEADERS=secret",
                               "HEADERS=a=secret%0d%0ab: c", "HEADERS=a=secret%", "TIMEOUT=10s",
                               format("CLIENT_KEY=%s", scratch_path("secret")));
         *setting; setting++) {
        const char *variable = format("OTEL_EXPORTER_OTLP_%s", *setting);
        struct outcome outcome = run(serve_command(WORDS(endpoint, variable), NULL));
        assert_status(outcome, 2);
        assert_contains(outcome.err, arena_strndup(&test_arena, variable, strcspn(variable, "=")));
        assert_lacks(outcome.err, "secret");
    }
    assert_count("requests", json_array_size(all_requests(receiver)), 0);
}
