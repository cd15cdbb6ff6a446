/* The body of one answer to /metrics, encoded and compressed only as fast as it is read. */
#pragma once

#include "metrics/exposition.h"
#include "serve/supplier.h"

#define MAX_VIEWS 3

/* A snapshot that scrapes are reading. */
struct view {
    struct snapshot snapshot;
    family_vec families;
    unsigned readers;
};

/*
 * Set the supplier, and zero the rest. While slow readers hold every view, a scrape shares the
 * newest one, so memory is bounded and no scrape sees older numbers than the one before it.
 */
struct scrapes {
    struct supplier supplier;
    struct view views[MAX_VIEWS], *newest;
};

struct scrape;

struct scrape *scrape_open(struct scrapes *scrapes, const struct exposition *exposition, bool gzip);
/* Returns 0 only at the end. */
size_t scrape_read(struct scrape *scrape, char *buffer, size_t size);
void scrape_free(struct scrape *scrape);
