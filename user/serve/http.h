/* /metrics and /healthz. It runs on the event loop, and no client can hold that up. */
#pragma once

#include "base/loop.h"
#include "serve/supplier.h"

struct http;

/* Takes HOST:PORT, [IPV6]:PORT or :PORT (loopback); port 0 picks one. EINVAL if malformed. */
struct http *http_open(struct loop *loop, const char *address, struct supplier supplier,
                       struct error *error);
void http_free(struct http *http);
/* As HOST:PORT, with the port that was really bound. */
const char *http_address(const struct http *http);
