/* A Ruby extension that times each pause by the VM's own events, and speaks the protocol of
 * tests/bench/turns.py. Ruby's own I/O allocates, and so could pause between two batches. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* From Ruby's public ABI, so that one build serves every release and needs no headers. */
typedef uintptr_t VALUE;
enum {
    EVENT_GC_ENTER = 0x2000000,
    EVENT_GC_EXIT = 0x4000000,
    RUBY_FALSE = 0
};
void rb_add_event_hook(void (*hook)(uint32_t event), uint32_t events, VALUE data);
void rb_define_global_function(const char *name, VALUE (*function)(VALUE self), int arguments);
size_t rb_gc_count(void);
void Init_batches(void);

enum {
    MOST_PAUSES = 4096
};

static struct pause {
    long ns;
    bool starts_cycle;
} pauses[MOST_PAUSES];
static size_t count, cycles;
static long entered_ns, batch_cpu_ns;

static long read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void on_event(uint32_t event)
{
    long now_ns = read_ns(CLOCK_MONOTONIC);

    if (event == EVENT_GC_ENTER) {
        entered_ns = now_ns;
        cycles = rb_gc_count();
    } else if (count < MOST_PAUSES) {
        pauses[count++] = (struct pause){now_ns - entered_ns, rb_gc_count() != cycles};
    } else {
        abort();
    }
}

static void print_pauses(bool starts_cycle)
{
    const char *separator = "";

    for (size_t i = 0; i < count; i++) {
        if (pauses[i].starts_cycle == starts_cycle) {
            printf("%s%ld", separator, pauses[i].ns);
            separator = ",";
        }
    }
}

static void report(void)
{
    printf("{\"cpu_ns\":%ld,", read_ns(CLOCK_PROCESS_CPUTIME_ID) - batch_cpu_ns);
    printf("\"pauses\":{\"start\":[");
    print_pauses(true);
    printf("],\"continue\":[");
    print_pauses(false);
    printf("]}}\n");
    fflush(stdout);
}

static VALUE next_batch(VALUE self)
{
    if (batch_cpu_ns)
        report();
    if (getchar() == EOF)
        return RUBY_FALSE;
    count = 0;
    batch_cpu_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID);
    return self;
}

void Init_batches(void)
{
    rb_define_global_function("next_batch", next_batch, 0);
    rb_add_event_hook(on_event, EVENT_GC_ENTER | EVENT_GC_EXIT, 0);
}
