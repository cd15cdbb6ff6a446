#include "support/serve.h"

#include <curl/curl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#define POLL_US 50000

static const char *loopback_address_in(const char *line)
{
    const char *address = strstr(line, "127.0.0.1:");
    cr_assert(address, "no address in: %s", line);
    return arena_strndup(&test_arena, address, strspn(address, "0123456789.:"));
}

struct server serve_await(struct child *child)
{
    return (struct server){child,
                           loopback_address_in(child_await_line(child, child->err, "Tracing", 1))};
}

/* These would select among all the processes of the machine. */
static void assert_confined(words options)
{
    for (; options && *options; options++)
        if (text_starts(*options, "--match") || text_equal(*options, "--all"))
            cr_assert(getenv("GCTRACE_TEST_OWN_PIDS"),
                      "%s needs a pid namespace: list the test under [own pids] in tests/schedule, "
                      "and run it with make",
                      *options);
}

struct server serve_start(words options)
{
    assert_confined(options);
    return serve_await(
        child_start(words_join(GCTRACE("serve", "--listen", "127.0.0.1:0"), options)));
}

struct outcome serve_stop(struct server server)
{
    child_signal(server.child, SIGINT);
    struct outcome outcome = child_wait(server.child);
    assert_status(outcome, 0);
    return outcome;
}

struct reply http_request(struct server server, const char *method, const char *path, words headers)
{
    struct reply reply = {0};
    char *body = NULL, *type = NULL;
    FILE *stream = open_memstream(&body, &reply.size);
    CURL *curl = curl_easy_init();
    cr_assert(stream && curl);
    struct curl_slist *list = NULL;
    for (; headers && *headers; headers++)
        list = curl_slist_append(list, *headers);
    curl_easy_setopt(curl, CURLOPT_URL, format("http://%s%s", server.address, path));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, stream);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)(patience_ns() / NS_PER_S));
    CURLcode result = curl_easy_perform(curl);
    cr_assert(result == CURLE_OK, "%s %s: %s", method, path, curl_easy_strerror(result));
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    reply.type = arena_strdup(&test_arena, type ?: "");
    curl_easy_cleanup(curl);
    curl_slist_free_all(list);
    fclose(stream);
    reply.body = memcpy(arena_alloc(&test_arena, reply.size + 1, 1), body, reply.size);
    free(body);
    return reply;
}

const char *serve_scrape(struct server server)
{
    struct reply reply = http_request(server, "GET", "/metrics", NULL);
    cr_assert(reply.status == 200, "/metrics answered %ld: %s", reply.status, reply.body);
    return reply.body;
}

struct samples {
    size_t count;
    double sum;
};

static bool has_labels(const char *line, size_t length, words labels)
{
    for (; labels && *labels; labels++)
        if (!memmem(line, length, *labels, strlen(*labels)))
            return false;
    return true;
}

static struct samples find_samples(const char *metrics, const char *name, words labels)
{
    struct samples samples = {0};
    for (const char *line = metrics, *end; (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end - line);
        if (strcspn(line, "{ ") == strlen(name) && text_starts(line, name) &&
            has_labels(line, length, labels)) {
            samples.count++;
            samples.sum += strtod(memrchr(line, ' ', length), NULL);
        }
    }
    return samples;
}

size_t samples_count(const char *metrics, const char *name, words labels)
{
    return find_samples(metrics, name, labels).count;
}

double samples_sum(const char *metrics, const char *name, words labels)
{
    struct samples samples = find_samples(metrics, name, labels);
    cr_assert(samples.count, "no such sample of %s in:\n%.4000s", name, metrics);
    return samples.sum;
}

static const char *await_samples(struct server server, const char *name, words labels, bool by_sum,
                                 double wanted)
{
    for (uint64_t deadline = deadline_from_now();; usleep(POLL_US)) {
        const char *metrics = serve_scrape(server);
        struct samples samples = find_samples(metrics, name, labels);
        if (by_sum ? samples.count && samples.sum == wanted : (double)samples.count == wanted)
            return metrics;
        cr_assert(monotonic_ns() < deadline, "%s has %zu samples with sum %g; wanted a %s of %g",
                  name, samples.count, samples.sum, by_sum ? "sum" : "count", wanted);
        arena_drop(&test_arena, (void *)metrics);
    }
}

const char *serve_await_sum(struct server server, const char *name, words labels, double sum)
{
    return await_samples(server, name, labels, true, sum);
}

const char *serve_await_count(struct server server, const char *name, words labels, size_t count)
{
    return await_samples(server, name, labels, false, (double)count);
}

/* Prometheus picks its port and tells it only in its log. */
static const char *await_prometheus_address(struct child *child)
{
    const char *address = NULL;
    /* Two of its threads write these, in either order. */
    bool is_ready = false;
    for (unsigned nth = 1; !address || !is_ready; nth++) {
        const char *line = child_await_line(child, child->err, "ts=", nth);
        ;
        if (strstr(line, "msg=\"Listening on\""))
            address = loopback_address_in(line);
        is_ready |= strstr(line, "Server is ready") != NULL;
    }
    return address;
}

static struct server start_scraping(struct server target, const char *rules, const char *option)
{
    static unsigned started;
    const char *name = format("prometheus-%u", ++started);
    const char *config =
        scratch_write(format("%s.yml", name), format("global: {evaluation_interval: 200ms}\n"
                                                     "rule_files: [%s]\n"
                                                     "scrape_configs:\n"
                                                     "- job_name: gctrace\n"
                                                     "  scrape_interval: 200ms\n"
                                                     "  static_configs: [{targets: ['%s']}]\n",
                                                     rules, target.address));
    struct child *child =
        child_start(WORDS(cached("prometheus"), "--config.file", config, "--storage.tsdb.path",
                          scratch_path(name), "--web.listen-address=127.0.0.1:0", option));
    struct server prometheus = {child, await_prometheus_address(child)};
    prometheus_await(prometheus, "up == 1");
    return prometheus;
}

struct server prometheus_start(struct server target, bool native)
{
    return start_scraping(target, "", native ? "--enable-feature=native-histograms" : NULL);
}

struct server prometheus_start_with(struct server target, const char *rules)
{
    return start_scraping(target, rules, NULL);
}

json_t *prometheus_query(struct server prometheus, const char *query)
{
    char *escaped = curl_easy_escape(NULL, query, 0);
    struct reply reply =
        http_request(prometheus, "GET", format("/api/v1/query?query=%s", escaped), NULL);
    curl_free(escaped);
    cr_assert(reply.status == 200, "Prometheus refuses %s: %s", query, reply.body);
    return value_at(parse_json(reply.body), "data.result");
}

double prometheus_await(struct server prometheus, const char *query)
{
    for (uint64_t deadline = deadline_from_now();; usleep(POLL_US)) {
        json_t *first = json_array_get(prometheus_query(prometheus, query), 0);
        if (first)
            return strtod(json_string_value(json_array_get(value_at(first, "value"), 1)), NULL);
        cr_assert(monotonic_ns() < deadline, "no result for %s; the target is: %s", query,
                  http_request(prometheus, "GET", "/api/v1/targets", NULL).body);
    }
}
