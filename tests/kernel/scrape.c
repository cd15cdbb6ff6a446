/* gctrace serve's HTTP side, with real Prometheus and with clients that misbehave. */
#include <arpa/inet.h>
#include <sys/socket.h>

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "support/serve.h"

#define PAUSES "gctrace_pause_duration_seconds"
#define PLANTED 9 /* collections */
#define PATIENCE_MS 20000

SUITE(scrape);

struct served {
    struct server server;
    json_t *oracle;
};

/* The workload takes this name. It has finished on return. */
static struct served serve_pauses(const char *name)
{
    struct child *workload = workload_start(WORDS(
        "/usr/bin/python3", "-B", "tests/fixtures/cpython_pauses.py", format("%d", PLANTED), name));
    struct server server =
        serve_start(WORDS("-p", format("%d", workload->pid), "--max-overhead", "50%"));
    json_t *oracle = workload_work(workload, 1);
    serve_await_sum(server, PAUSES "_count", NULL, PLANTED);
    return (struct served){server, oracle};
}

static void assert_query(struct server prometheus, const char *query, uint64_t expected)
{
    assert_count(query, (uint64_t)prometheus_await(prometheus, query), expected);
}

Test(scrape, prometheus_reads_exact_classic_counts_from_openmetrics)
{
    struct served served = serve_pauses("planted");
    struct reply reply = http_request(served.server, "GET", "/metrics",
                                      WORDS("Accept: application/openmetrics-text"));
    assert_contains(reply.type, "application/openmetrics-text; version=1.0.0");
    assert_contains(reply.body, "\n# EOF\n");

    struct server prometheus = prometheus_start(served.server, false);
    assert_query(prometheus, PAUSES "_count", PLANTED);
    assert_query(prometheus, "sum(gctrace_collections_total)", PLANTED);
    assert_query(prometheus, PAUSES "_bucket{le=\"0.015625\"}", 0);
    /* Only OpenMetrics spells this bound with a fraction. */
    assert_query(prometheus, PAUSES "_bucket{le=\"16.0\"}", PLANTED);
}

Test(scrape, native_counts_are_exact_and_the_median_is_the_planted_pause)
{
    struct served served = serve_pauses("planted");
    struct server prometheus = prometheus_start(served.server, true);
    assert_query(prometheus, "histogram_count(" PAUSES ")", PLANTED);
    assert_query(prometheus, "sum(gctrace_collections_total)", PLANTED);
    assert_query(prometheus, "gctrace_targets_limit", 512);
    double median = prometheus_await(prometheus, "histogram_quantile(0.5, " PAUSES ")");
    assert_near("median", (uint64_t)(median * NS_PER_S), number_at(served.oracle, "median_ns"),
                0.05, 0);
}

Test(scrape, quotes_newlines_and_invalid_utf8_in_a_name_reach_prometheus)
{
    struct served served = serve_pauses("a\"b\\c\nd\xff");
    const char *file = scratch_write("metrics", serve_scrape(served.server));
    run_ok(WORDS("sh", "-c", "\"$0\" check metrics <\"$1\"", cached("promtool"), file));
    for (int native = 0; native < 2; native++) {
        struct server prometheus = prometheus_start(served.server, native);
        json_t *result = prometheus_query(prometheus, "gctrace_probe_hits_total");
        cr_assert_str_eq(string_at(json_array_get(result, 0), "metric.process"),
                         "a\"b\\c\\x0ad\\xff");
    }
}

Test(scrape, without_a_selector_nothing_is_traced_and_it_says_so)
{
    workload_start(
        WORDS("/usr/bin/python3", "-B", "tests/fixtures/cpython_pauses.py", "1", "idle"));
    struct server server = serve_start(NULL);
    const char *metrics = serve_scrape(server);
    assert_contains(metrics, "\ngctrace_targets 0\n");
    assert_lacks(metrics, "pid=");
    assert_contains(serve_stop(server).err, "Tracing nothing: select processes with");
}

Test(scrape, only_get_and_head_of_two_paths_are_answered)
{
    struct server server = serve_start(NULL);
    cr_assert_str_eq(http_request(server, "GET", "/healthz", NULL).body, "ok\n");
    cr_assert_eq(http_request(server, "HEAD", "/metrics", NULL).status, 200);
    cr_assert_eq(http_request(server, "POST", "/metrics", NULL).status, 405);
    cr_assert_eq(http_request(server, "GET", "/", NULL).status, 404);
    struct reply packed = http_request(server, "GET", "/metrics", WORDS("Accept-Encoding: gzip"));
    cr_assert_arr_eq(packed.body, "\x1f\x8b", 2);
}

Test(scrape, a_port_in_use_is_named_with_the_remedy)
{
    struct server server = serve_start(NULL);
    struct outcome second = run(GCTRACE("serve", "--listen", server.address));
    assert_status(second, 1);
    assert_contains(second.err, format("cannot listen on %s", server.address));
    assert_contains(second.err, "--listen");
}

Test(scrape, a_malformed_address_is_a_misuse)
{
    for (words address = WORDS("9780", "127.0.0.1:", "127.0.0.1:65536", "::1:0"); *address;
         address++) {
        struct outcome outcome = run(GCTRACE("serve", "--listen", *address));
        assert_status(outcome, 2);
        assert_contains(outcome.err, "HOST:PORT");
    }
}

static int connect_and_send(struct server server, const char *text)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(strchr(server.address, ':') + 1, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
    cr_assert(send(fd, text, strlen(text), MSG_NOSIGNAL) > 0);
    return fd;
}

static bool has_news(int fd, int wait_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, wait_ms) == 1;
}

/* What the server says before it hangs up. */
static const char *last_words(int fd)
{
    char *text = arena_alloc(&test_arena, 4096, 1);
    size_t length = 0;
    for (ssize_t got = 1; got > 0; length += got > 0 ? (size_t)got : 0) {
        cr_assert(has_news(fd, PATIENCE_MS), "the connection stays open");
        got = read(fd, text + length, 4095 - length);
    }
    return text;
}

Test(scrape, a_client_that_trickles_is_cut_off_while_others_are_served)
{
    struct server server = serve_start(NULL);
    int fd = connect_and_send(server, "GET /metrics HTTP/1.1\r\nX-Slow: ");
    serve_scrape(server);
    cr_assert(!has_news(fd, 0), "the scrape waited for the slow client to go");
    for (int waited_ms = 0; !has_news(fd, 100); waited_ms += 100) {
        cr_assert(waited_ms < PATIENCE_MS, "the connection stays open");
        send(fd, "x", 1, MSG_NOSIGNAL);
    }
    cr_assert_str_empty(last_words(fd));
}

Test(scrape, a_crowd_of_silent_clients_makes_way_for_a_scrape)
{
    struct server server = serve_start(NULL);
    int crowd[300];
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = connect_and_send(server, "GET /met");
    assert_contains(serve_scrape(server), "gctrace_build_info");
    cr_assert(has_news(crowd[0], 0), "the oldest was kept");
    cr_assert(!has_news(crowd[COUNT_OF(crowd) - 1], 0), "the scrape waited for the crowd to go");
    serve_stop(server);
}

Test(scrape, oversized_requests_are_refused_unread)
{
    struct server server = serve_start(NULL);
    int header = connect_and_send(server, format("GET /metrics HTTP/1.1\r\nX-Big: %040000d", 0));
    assert_contains(last_words(header), "HTTP/1.1 431 ");
    int body = connect_and_send(
        server, "POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999999\r\n\r\n");
    assert_contains(last_words(body), "HTTP/1.1 405 ");
    assert_contains(serve_scrape(server), "gctrace_build_info");
}
