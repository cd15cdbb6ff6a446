#include "modes/own_samples.h"

#include "base/units.h"

/* A launched program is gone by the end of its trace, so it is read as often as is cheap. */
#define WAIT_PER_READING 20

void own_samples_read(struct own_samples *own, bool is_last)
{
    struct runtime_reader *reader = own->reader;
    const struct runtime *runtime = reader->process.runtime;
    if (!reader->layout)
        own->failure = reader->failure;
    if (!runtime->read_own_samples || !reader->layout || reader->is_gone ||
        own->due_at == UINT64_MAX || (!is_last && reader->refreshed_at < own->due_at))
        return;
    struct arena scratch = {0};
    struct error error;
    own_sample_vec samples = {0};
    uint64_t began = monotonic_ns();
    bool is_on = runtime->read_own_samples(&scratch, reader, &samples, &error) == 0;
    if (is_on || !memory_is_gone(reader->process.memory)) {
        own->is_on = is_on;
        own->failure = is_on ? own->failure : error;
    }
    vec_each(sample, &samples) {
        struct followed_sample *followed = memo_get(&own->by_id, sample->id);
        if (!followed) {
            followed = arena_new(&own->arena, struct followed_sample);
            followed->stack = stack_table_take_calls(own->table, &sample->calls);
            followed->first = own->since ? (struct own_sample){0} : *sample;
            vec_push(&own->arena, &own->all,
                     memo_put(&own->arena, &own->by_id, sample->id, followed));
        }
        followed->latest = *sample;
    }
    own->since = own->since ?: samples.len ? began : 0;
    own->due_at = is_last ? UINT64_MAX : began + (monotonic_ns() - began) * WAIT_PER_READING;
    arena_release(&scratch);
}
