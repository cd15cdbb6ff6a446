/* A live `gctrace serve`, and Debian's Prometheus to scrape it. Both listen on loopback. */
#pragma once

#include "support/trace.h"

struct server {
    struct child *child;
    const char *address; /* 127.0.0.1:PORT */
};

/* Runs gctrace serve on a free port with these options, and returns once it serves. */
struct server serve_start(words options);
/* For a child that runs gctrace serve in some other way. */
struct server serve_await(struct child *child);
/* Interrupts it. It must succeed. */
struct outcome serve_stop(struct server server);

struct reply {
    long status;
    const char *type; /* "" if there is none */
    const char *body;
    size_t size;
};

/* Headers may be NULL. The body is as it was sent, so it may be compressed. */
struct reply http_request(struct server server, const char *method, const char *path,
                          words headers);
/* /metrics in the text format. */
const char *serve_scrape(struct server server);

/*
 * Samples are chosen by their whole name and by labels as they are written, such as
 * WORDS("pid=\"12\""); NULL takes all. A sum of no samples fails.
 */
size_t samples_count(const char *metrics, const char *name, words labels);
double samples_sum(const char *metrics, const char *name, words labels);
/* Both scrape until the samples are so, and return that scrape. */
const char *serve_await_sum(struct server server, const char *name, words labels, double sum);
const char *serve_await_count(struct server server, const char *name, words labels, size_t count);

/*
 * Starts a Prometheus that scrapes the server five times a second as job "gctrace", and returns
 * after its first scrape. With `native` it asks for protobuf, and otherwise for OpenMetrics.
 */
struct server prometheus_start(struct server target, bool native);
/* Likewise, and it evaluates the rules in this file as often. */
struct server prometheus_start_with(struct server target, const char *rules);
/* The "result" array of an instant query, which must be valid. */
json_t *prometheus_query(struct server prometheus, const char *query);
/* Waits until the query has a result, and returns the first one's value. */
double prometheus_await(struct server prometheus, const char *query);
