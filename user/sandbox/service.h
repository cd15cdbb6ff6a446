/* The inside of a sandbox: a function that answers requests, and what it may use up. */
#pragma once

#include "binary/elf/debug_search.h"
#include "sandbox/message.h"

struct sandbox_request {
    struct cursor cursor;
    int fd; /* or -1. It is closed after the answer; to keep it, set this to -1. */
    /* Asks the parent for debug files. It may be kept, but finds only what each request allows. */
    const struct debug_search *search;
    void *state; /* the service's own: NULL at first, and kept from one request to the next */
};

struct sandbox_service {
    const char *name;
    void (*answer)(struct sandbox_request *request, struct message *answer);
    size_t memory;            /* that the child may allocate in all; mapped files are not counted */
    uint64_t cpu_ns, wall_ns; /* for each request */
    size_t longest_answer;
};

/*
 * Defines a service, given the members after its name. A child is this program run again, and the
 * constructor takes it to its service before main(), so a test program can have services too.
 */
#define SANDBOX_SERVICE(variable, ...)                                               \
    static const struct sandbox_service variable = {.name = #variable, __VA_ARGS__}; \
    __attribute__((constructor)) static void enter_##variable(int argc, char **argv) \
    {                                                                                \
        service_run_if_named(&(variable), argc, argv);                               \
    }

/* Does not return in a child that was started for this service. */
void service_run_if_named(const struct sandbox_service *service, int argc, char **argv);

/* A child's argv[0]. Its argv[1] is the service's name, and its standard input is the channel. */
#define SANDBOX_PROGRAM "gctrace-sandbox"

enum sandbox_exit {
    SANDBOX_UNCONFINED = 70,
    SANDBOX_OUT_OF_MEMORY
};
