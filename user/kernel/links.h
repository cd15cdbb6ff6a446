/* The two ways to attach a program to offsets in a file, for one process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* libbpf 1.1 and its kernel headers do not know multi links yet. */
#define UPROBE_MULTI_ATTACH_TYPE 48
#define UPROBE_PMU_TYPE "/sys/bus/event_source/devices/uprobe/type"

struct link_request {
    int program;
    int pid;
    const char *path;
    size_t count;
    const uint64_t *offsets, *semaphores, *cookies;
};

/* Each returns the link's descriptor, or a negative errno value. */
int links_create_multi(const struct link_request *request);
int links_create_perf(const struct link_request *request, size_t site);
/* A perf event with no program: it only keeps the breakpoint in the process of that thread. */
int links_create_anchor(const struct link_request *request, size_t site);
