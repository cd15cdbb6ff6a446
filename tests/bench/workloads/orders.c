/* The workload of tests/bench/builds.py, for Boehm's collector. */
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LIVE = 20000,
    ITEMS = 8,
    KEEP_EVERY = 16,
    NAME_SIZE = 24
};

struct item {
    struct order *order;
    char *name;
};

struct order {
    struct item *items[ITEMS];
};

static struct order *new_order(long number)
{
    struct order *order = GC_NEW(struct order);
    for (int i = 0; i < ITEMS; i++) {
        struct item *item = GC_NEW(struct item);
        *item = (struct item){order, GC_MALLOC_ATOMIC(NAME_SIZE)};
        snprintf(item->name, NAME_SIZE, "%ld", number + i);
        order->items[i] = item;
    }
    return order;
}

/* Not static, or the compiler would drop the stores that nothing reads. */
struct order *cache[LIVE];

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    long batch = strtol(argv[1], NULL, 10);
    GC_INIT();
    for (long n = 0; n < LIVE; n++)
        cache[n] = new_order(n);
    for (long made = 0; getchar() != EOF; made += batch) {
        for (long n = made; n < made + batch; n++)
            cache[n % KEEP_EVERY ? 0 : n / KEEP_EVERY % LIVE] = new_order(n);
        printf("%ld\n", made + batch);
        fflush(stdout);
    }
    return 0;
}
