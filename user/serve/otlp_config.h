/* The settings of the OTLP client, from its options and OpenTelemetry's environment variables. */
#pragma once

#include "metrics/otlp.h"
#include "serve/otlp.h"

enum otlp_path {
    OTLP_PATH_IF_NONE, /* /v1/metrics stands in for a missing path */
    OTLP_PATH_APPEND,  /* it goes after any path */
    OTLP_PATH_AS_GIVEN,
};

/* The URL and the headers can hold credentials, so no message shows them. */
struct otlp_config {
    struct arena arena;
    const char *url;
    const char *url_origin; /* the option or variable that gave it */
    enum otlp_path path;
    label_vec headers;
    label_vec resource;
    uint64_t interval_ns;
    uint64_t timeout_ms; /* 0 for none */
    bool gzip;
    const char *authorities, *client_certificate, *client_key; /* PEM files, or NULL */
};

/* Fills a zeroed config, whose arena the caller releases even after a failure. */
int otlp_config_read(struct otlp_config *config, const struct otlp_options *options,
                     struct error *error);
