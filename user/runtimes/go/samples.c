#include "runtimes/go/samples.h"

#include <math.h>

#define BUCKETS "runtime.mbuckets"
#define RATE "runtime.MemProfileRate"
#define TOTAL "runtime.(*mcache).allocLarge"
#define HAS_TOTAL "runtime.(*gcCPULimiterState).startGCTransition" /* both came in 1.19 */

#define MOST_BUCKETS 200000
#define MOST_CALLS 1024
#define READS_FOR_A_BUCKET 16
#define MEMORY_PROFILE 1
/* The figures as of the last complete cycle, and those that three later ones will add. */
#define CYCLES 4

/* Of each name, the first with a symbol counts. A stripped program has only the functions. */
const struct variable_locator go_sample_variables[GO_SAMPLE_VARIABLES] = {
    {.symbol = BUCKETS},
    {"runtime.mProf_FlushLocked", VARIABLE_FIRST_READ, .name = BUCKETS},
    {.symbol = RATE},
    {"runtime.nextSample", VARIABLE_FIRST_READ, .name = RATE},
    {"runtime.allocmcache", VARIABLE_FIRST_READ, .name = RATE},
    {TOTAL, .way = VARIABLE_ONLY_STORED},
    {.symbol = HAS_TOTAL},
};

/* Its return addresses follow, and then its cycles. */
struct go_bucket {
    uint64_t next_in_table, next, sort, hash, object_size, calls;
};

struct cycle {
    uint64_t allocated, freed, allocated_bytes, freed_bytes;
};

/* New buckets come first in the list, and none is ever freed. */
struct go_layout {
    uint64_t newest_known;
};

void *go_learn(struct runtime_reader *reader, struct error *error)
{
    (void)error;
    reader->counts_by_gauges = !variable_find(reader->process.variables, HAS_TOTAL);
    return arena_new(&reader->arena, struct go_layout);
}

bool go_read_allocated(struct runtime_reader *reader, uint64_t *bytes)
{
    return !reader->counts_by_gauges && runtime_read(&reader->process, TOTAL, bytes);
}

/* The runtime may be between adding an object and adding its bytes. */
static bool is_sound(const struct cycle *cycle, uint64_t size)
{
    return cycle->allocated * size - cycle->allocated_bytes + size <= 2 * size &&
           cycle->freed * size - cycle->freed_bytes + size <= 2 * size;
}

/* An object is sampled if one of its bytes is, and `rate` is the mean distance between those. */
static bool read_figures(struct remote *remote, uint64_t address, const struct go_bucket *bucket,
                         uint64_t rate, struct own_sample *sample)
{
    struct cycle cycles[CYCLES];
    remote_read(remote, address + sizeof(*bucket) + bucket->calls * sizeof(uint64_t), cycles,
                sizeof(cycles));
    bool are_sound = true;
    for (size_t i = 0; i < CYCLES; i++) {
        sample->samples += cycles[i].allocated;
        are_sound &= is_sound(&cycles[i], bucket->object_size);
    }
    double size = (double)bucket->object_size,
           scale = rate > 1 && size > 0 ? -1 / expm1(-size / (double)rate) : 1;
    sample->allocated = (double)sample->samples * scale;
    sample->allocated_bytes = sample->allocated * size;
    sample->live = fmax(0, (double)cycles->allocated - (double)cycles->freed) * scale;
    sample->live_bytes = sample->live * size;
    return are_sound;
}

int go_read_samples(struct arena *arena, struct runtime_reader *reader, own_sample_vec *samples,
                    struct error *error)
{
    struct go_layout *layout = reader->layout;
    struct remote *remote = &reader->remote;
    uint64_t rate, newest;
    if (!runtime_read(&reader->process, RATE, &rate) || (int64_t)rate <= 0)
        return fail(error, "the program does not sample its heap; it does once it imports "
                           "runtime/pprof or net/http/pprof, and has a MemProfileRate above 0");
    bool is_new = true, is_valid = runtime_read(&reader->process, BUCKETS, &newest);
    size_t unsound = 0;
    remote_allow(remote, (size_t)MOST_BUCKETS * READS_FOR_A_BUCKET);
    struct go_bucket bucket;
    for (uint64_t at = newest; is_valid && at; at = bucket.next) {
        is_new &= at != layout->newest_known;
        is_valid = remote_read(remote, at, &bucket, sizeof(bucket)) &&
                   bucket.sort == MEMORY_PROFILE && bucket.calls <= MOST_CALLS &&
                   samples->len < MOST_BUCKETS;
        struct own_sample *sample = vec_push(arena, samples, {.id = at});
        for (size_t i = 0; is_valid && is_new && i < bucket.calls && !remote->failed; i++)
            vec_push(arena, &sample->calls,
                     remote_word(remote, at + sizeof(bucket) + i * sizeof(uint64_t)) - 1);
        unsound += is_valid && !read_figures(remote, at, &bucket, rate, sample);
    }
    if (!is_valid || remote->failed || unsound > (samples->len + 1) / 2) {
        samples->len = 0;
        return fail(error,
                    "the program's heap profile is not laid out as those of Go 1.18 and "
                    "later usually are, or has more than %d stacks",
                    MOST_BUCKETS);
    }
    layout->newest_known = newest;
    return 0;
}
