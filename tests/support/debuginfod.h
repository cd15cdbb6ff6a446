/* A debuginfod server that does not answer, and so keeps a stripped file in planning at will. */
#pragma once

#include "support/test.h"

struct debuginfod {
    int listener, request;
};

/* Listens on loopback. Every gctrace that the test starts from now on asks it. */
struct debuginfod debuginfod_start(void);
bool debuginfod_has_request(const struct debuginfod *server, uint64_t wait_ns);
/* Waits for a request, and leaves it open. */
void debuginfod_await(struct debuginfod *server);
/* Answers that one with "not found". */
void debuginfod_refuse(const struct debuginfod *server);
