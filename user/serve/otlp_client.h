/* One OTLP request at a time, through libcurl. One thread at a time may use a client. */
#pragma once

#include "serve/otlp_config.h"

struct otlp_client;

/*
 * The config outlives the client. give_up() is asked at least once a second during a request.
 * EINVAL: the URL is malformed.
 */
struct otlp_client *otlp_client_open(const struct otlp_config *config,
                                     bool (*give_up)(void *context), void *context,
                                     struct error *error);
void otlp_client_free(struct otlp_client *client);

struct otlp_answer {
    enum export_result result; /* EXPORT_RETRIED if the request may be sent again */
    uint64_t retry_after_ns;   /* 0 unless the receiver asked for a pause */
    struct error error;        /* unless it was accepted */
};

struct otlp_answer otlp_client_send(struct otlp_client *client, const char *bytes, size_t size);
