#include "modes/alloc_samples.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/stacks.h"

#define MOST_TYPES 64 /* at one site */

/* A site's part that has one type. */
struct typed_part {
    const char *type;
    uint64_t sightings;
    double count, bytes, samples;
};

struct sampled_site {
    struct alloc_total total;
    const struct stack_total *stack;
    /* Where types come later, the site's growth is shared among those seen so far. */
    VEC(struct typed_part) parts;
    struct typed_part untyped, shared_out;
};

static void note_type(struct alloc_samples *samples, struct sampled_site *site, const char *type)
{
    struct typed_part *part = NULL;
    vec_each(known, &site->parts)
        part = text_equal(known->type, type) ? known : part;
    if (!part && site->parts.len < MOST_TYPES)
        part =
            vec_push(&samples->arena, &site->parts, {.type = arena_strdup(&samples->arena, type)});
    if (part)
        part->sightings++;
}

static const char *type_named(struct arena *arena, struct runtime_reader *reader, uint64_t type)
{
    const struct runtime *runtime = reader->process.runtime;
    return type && runtime->name_type && reader->layout ? runtime->name_type(arena, reader, type)
                                                        : NULL;
}

void alloc_samples_take(struct alloc_samples *samples, const struct gct_alloc_sample *sample)
{
    struct arena scratch = {0};
    struct sampled_site *earlier = memo_get(&samples->latest, sample->series);
    const char *earlier_type = type_named(&scratch, samples->reader, sample->earlier_type);
    if (earlier && earlier_type)
        note_type(samples, earlier, earlier_type);

    struct captured thread = captured_from(&sample->capture, sample->pages);
    struct stack_total *stack =
        stack_table_take(samples->table, &thread, (frame_vec){0},
                         type_named(&scratch, samples->reader, sample->type));
    struct sampled_site *site = stack->extra;
    if (!site) {
        site = stack->extra = arena_new(&samples->arena, struct sampled_site);
        site->stack = stack;
        vec_push(&samples->arena, &samples->sites, site);
    }
    if (sample->series)
        memo_put(&samples->arena, &samples->latest, sample->series, site);
    double bytes = (double)sample->bytes;
    alloc_estimate_add(
        samples->estimate, &site->total, sample->gate,
        (struct alloc_amounts){bytes / (double)MAX(sample->size, 1), bytes, bytes, 0});
    arena_release(&scratch);
}

struct allocation allocation_of_stack(const struct stack_stats *stack, double count, double bytes,
                                      uint64_t samples)
{
    static const struct source_frame runtime = {.function = "(runtime)"};
    const struct source_frame *first = stack->frames.len ? stack->frames.at : &runtime;
    /* A built-in function has no source. */
    for (size_t i = 1; !first->file && frame_is_script(first) && i < stack->frames.len &&
                       !text_equal(first->function, UNKNOWN_FRAME);
         i++)
        first = stack->frames.at[i].file || text_equal(stack->frames.at[i].function, UNKNOWN_FRAME)
                    ? &stack->frames.at[i]
                    : first;
    return (struct allocation){.file = first->file,
                               .line = first->line,
                               .function = first->function,
                               .count = (uint64_t)round(count),
                               .requested_bytes = (uint64_t)bytes,
                               .allocated_bytes = (uint64_t)bytes,
                               .is_estimated = true,
                               .samples = samples,
                               .type = stack->reason,
                               .frames = stack->frames};
}

static void add_share(struct typed_part *part, const struct typed_part *growth, double share)
{
    part->count += growth->count * share;
    part->bytes += growth->bytes * share;
    part->samples += growth->samples * share;
}

/* Only the growth is shared, so that no row shrinks between two snapshots. */
static void share_out(struct sampled_site *site)
{
    struct typed_part growth = {.count = site->total.sum.count,
                                .bytes = site->total.sum.taken,
                                .samples = (double)site->total.records};
    add_share(&growth, &site->shared_out, -1);
    add_share(&site->shared_out, &growth, 1);
    uint64_t sightings = 0;
    vec_each(part, &site->parts)
        sightings += part->sightings;
    vec_each(part, &site->parts)
        add_share(part, &growth, (double)part->sightings / (double)sightings);
    add_share(&site->untyped, &growth, !sightings);
}

static void add_row(struct arena *arena, allocation_vec *rows, struct stack_stats stack,
                    const struct typed_part *part)
{
    stack.reason = part->type ? arena_strdup(arena, part->type) : stack.reason;
    if (part->bytes >= 1)
        vec_push(
            arena, rows,
            allocation_of_stack(&stack, part->count, part->bytes, (uint64_t)round(part->samples)));
}

void alloc_samples_collect(struct alloc_samples *samples, struct arena *arena, allocation_vec *rows)
{
    vec_each(each, &samples->sites) {
        struct sampled_site *site = *each;
        struct stack_stats stack = stack_table_row(samples->table, arena, site->stack, true);
        share_out(site);
        add_row(arena, rows, stack, &site->untyped);
        vec_each(part, &site->parts)
            add_row(arena, rows, stack, part);
    }
}
