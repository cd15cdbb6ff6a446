/* Short collections of Boehm's collector. tests/bench/turns.py has the protocol. */
#include <gc.h>
#include <stdio.h>
#include <time.h>

enum {
    COLLECTIONS = 4,
    OBJECTS = 200
};

static long read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long collect(void)
{
    GC_disable();
    for (int i = 0; i < OBJECTS; i++)
        GC_reachable_here(GC_MALLOC(sizeof(void *)));
    GC_enable();

    long start = read_ns(CLOCK_MONOTONIC);

    GC_gcollect();
    return read_ns(CLOCK_MONOTONIC) - start;
}

int main(void)
{
    GC_INIT();
    while (getchar() != EOF) {
        long start = read_ns(CLOCK_PROCESS_CPUTIME_ID);

        printf("{\"pauses\":{\"full\":[");
        for (int i = 0; i < COLLECTIONS; i++)
            printf("%s%ld", i ? "," : "", collect());
        printf("]},\"cpu_ns\":%ld}\n", read_ns(CLOCK_PROCESS_CPUTIME_ID) - start);
        fflush(stdout);
    }
    return 0;
}
