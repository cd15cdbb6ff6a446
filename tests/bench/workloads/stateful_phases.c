/*
 * A collector with the shape of a real one, and the protocol of tests/fixtures/phases.c. Its phases
 * take an argument, end in loops and have other callers. One is conditional, and the root is also
 * called through a pointer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

enum {
    FORCED_EVERY = 8
};

struct heap {
    long objects;
    volatile long visited;
};

void visit(struct heap *heap);
WHOLE void visit(struct heap *heap)
{
    heap->visited++;
}

#define PHASE(name)                              \
    void name(struct heap *heap);                \
    WHOLE void name(struct heap *heap)           \
    {                                            \
        for (long i = 0; i < heap->objects; i++) \
            visit(heap);                         \
    }

PHASE(gc_roots)
PHASE(gc_mark)
PHASE(gc_weak)
PHASE(gc_finalize)
PHASE(gc_sweep)
PHASE(gc_release)

void gc_collect(struct heap *heap);
WHOLE void gc_collect(struct heap *heap)
{
    gc_roots(heap);
    gc_mark(heap);
    if (heap->objects > 1)
        gc_weak(heap);
    gc_finalize(heap);
    gc_sweep(heap);
    gc_release(heap);
    heap->visited = 0;
}

void (*volatile force_collection)(struct heap *heap) = gc_collect;

/* Runs when the input ends, after the tracers have left. */
void destroy_heap(struct heap *heap);
WHOLE void destroy_heap(struct heap *heap)
{
    gc_finalize(heap);
    gc_release(heap);
    heap->objects = 0;
}

static long long cpu_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long collections = strtol(argv[1], NULL, 10);
    struct heap heap = {.objects = strtol(argv[2], NULL, 10)};

    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) {
        long long start = cpu_ns();

        for (long i = 0; i < collections; i++) {
            if (i % FORCED_EVERY)
                gc_collect(&heap);
            else
                force_collection(&heap);
        }
        printf("{\"cpu_ns\": %lld}\n", cpu_ns() - start);
        fflush(stdout);
    }
    destroy_heap(&heap);
    return 0;
}
