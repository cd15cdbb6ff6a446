#include "sampling/whereabouts.h"

#include <stdlib.h>
#include <string.h>

static int against_range(const void *address, const void *range)
{
    uint64_t at = *(const uint64_t *)address;
    return at < ((const struct range *)range)->start ? -1
                                                     : at >= ((const struct range *)range)->end;
}

static bool covers(const struct mapped_region *mapped, uint64_t address)
{
    const range_vec *ranges = &mapped->region.ranges;
    address -= mapped->bias;
    return address >= ranges->at->start && address < ranges->at[ranges->len - 1].end &&
           bsearch(&address, ranges->at, ranges->len, sizeof(*ranges->at), against_range);
}

bool regions_have_pause_at(const region_map *regions, uint64_t address)
{
    vec_each(mapped, regions)
        if (region_is_pause(&mapped->region) && covers(mapped, address))
            return true;
    return false;
}

/* One less than a return address lies in its call. */
static bool returns_into(const struct mapped_region *mapped, const void *words, size_t size)
{
    for (uint64_t at = 0, word; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, (const char *)words + at, sizeof(word));
        if (covers(mapped, word - 1))
            return true;
    }
    return false;
}

bool regions_may_have_pause(const region_map *regions, const struct captured *thread)
{
    vec_each(mapped, regions)
        if (region_is_pause(&mapped->region) &&
            (covers(mapped, thread->pc) ||
             returns_into(mapped, thread->regs, sizeof(thread->regs)) ||
             returns_into(mapped, thread->stack, thread->stack_size)))
            return true;
    return false;
}

/* How many spans are open up to the innermost one of this rule; 0 if there is none. */
static uint8_t depth_of(const struct path *path, uint16_t rule)
{
    uint8_t depth = path->depth;
    while (depth && path->rules[depth - 1] != rule)
        depth--;
    return depth;
}

static void enter(struct path *path, const struct region *region)
{
    uint8_t parent = region->within ? depth_of(path, region->within) : 0;
    if (region->within ? !parent : path->depth || !region_is_pause(region))
        return;
    /* Steps share a rule, and those of a callee nest. Any other phase ends a stretch before it. */
    const struct region *before =
        path->depth > parent && parent >= path->timed_depth ? path->regions[parent] : NULL;
    bool is_inner_step = before && before->is_stretch && before->rule == region->rule &&
                         before->label != region->label;
    if (before && before->is_stretch && before->within == region->within && !is_inner_step)
        path->depth = parent;
    if ((depth_of(path, region->rule) && !is_inner_step) || path->depth == GCT_MAX_DEPTH)
        return;
    path->labels[path->depth] = region->label;
    path->rules[path->depth] = region->rule;
    path->regions[path->depth++] = region;
}

static void add_counter(struct whereabouts *found, uint32_t label)
{
    size_t place = 0;
    while (place + 1 < GCT_COUNTED_SITES && found->counters[place] &&
           found->counters[place] != label)
        place++;
    found->counters[place] = label;
}

struct whereabouts whereabouts_of(const region_map *regions, const uint64_t *frames, size_t count,
                                  const struct path *timed)
{
    struct whereabouts found = {.path = *timed};
    for (size_t frame = count; frame-- > 0;) {
        found.root_frame = found.path.depth ? found.root_frame : frame;
        vec_each(mapped, regions) {
            const struct region *region = &mapped->region;
            if (!covers(mapped, frames[frame]))
                continue;
            /* Probes have seen to the essential spans, if they have seen any. */
            if (region->type == REGION_SPAN && !(timed->depth && gct_is_essential(region->gate)))
                enter(&found.path, region);
            else if (region->type == REGION_CAUSE && !found.path.depth)
                found.cause = region->label;
            else if (region->type == REGION_COUNTER)
                add_counter(&found, region->label);
        }
    }
    return found;
}
