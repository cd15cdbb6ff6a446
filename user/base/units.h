/* Clocks, and quantities as people write and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* The clock of bpf_ktime_get_ns(). In a time namespace, set the namespace's offset first. */
uint64_t monotonic_ns(void);
void monotonic_set_offset(int64_t ns);
/* Converts a time from monotonic_ns() for functions that wait on CLOCK_MONOTONIC. */
struct timespec monotonic_deadline(uint64_t ns);
uint64_t unix_ns(void);
/* The CPU time of the calling thread. */
uint64_t thread_cpu_ns(void);

/* Reads "10" (seconds), "1.5s", "100ms", "5m" and the like. */
bool parse_duration(const char *text, uint64_t *ns);
/* Reads a whole decimal number between the bounds, and nothing else. */
bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number);

/* Returned by value, so that a result can go straight into printf. */
struct human {
    char text[40];
};

struct human human_duration(uint64_t ns);  /* 1.23 ms */
struct human human_count(uint64_t count);  /* 1,234,567 */
struct human human_share(double fraction); /* 12.3% */
struct human human_bytes(uint64_t bytes);  /* 1.50 MiB */
/* RFC 3339 in UTC, with so many digits after the second. */
struct human human_time(uint64_t since_epoch_ns, int digits);
bool parse_time(const char *text, uint64_t *since_epoch_ns);

/* now - earlier, but at least 0: reads race with the kernel, so a total can seem to fall. */
static inline uint64_t gained(uint64_t now, uint64_t earlier)
{
    return now > earlier ? now - earlier : 0;
}
