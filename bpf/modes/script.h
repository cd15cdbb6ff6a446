/* Copies an interpreter's frames, by the target's recipe. */
#pragma once

#include "gctrace/modes/stacks.h"
#include "routines.h"

#include <bpf/bpf_core_read.h>

#define MOST_FETCHES 8192
#define MOST_STACK_WORDS (1 << 28)
#define MOST_LISTED_THREADS 8192

/* By the target's serial. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 16384);
    __type(key, __u32);
    __type(value, struct gct_recipe);
} recipes SEC(".maps");

struct walk {
    const struct gct_recipe *recipe;
    struct gct_stack_event *event;
};

GCT_INLINE __u64 word_at(__u64 address, __u64 size)
{
    __u64 value = 0;
    bpf_probe_read_user(&value, (__u32)gct_index(size - 1, sizeof(value)) + 1,
                        (const void *)address);
    return value;
}

/* As the thread itself knows it, in whichever pid namespace it is. */
GCT_INLINE __u64 own_thread_id(void)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    const struct upid *own = (const void *)pid + bpf_core_field_offset(struct pid, numbers) +
                             (__u64)BPF_CORE_READ(pid, level) * bpf_core_type_size(struct upid);
    return (__u64)BPF_CORE_READ(own, nr);
}

struct search {
    __u64 at, link, key, wanted, found;
};

static long try_thread(__u32 index, struct search *search)
{
    if (search->at && word_at(search->at + search->key, sizeof(__u64)) == search->wanted)
        search->found = search->at;
    else
        search->at = word_at(search->at + search->link, sizeof(__u64));
    return search->found || !search->at;
}

GCT_FUNCTION __u64 find_thread(__u64 node, __u64 link, __u64 key)
{
    struct search search = {node, link, key, own_thread_id(), 0};
    bpf_loop(MOST_LISTED_THREADS, try_thread, &search, 0);
    return search.found;
}

static long try_pointer(__u32 index, struct search *search)
{
    __u64 object = word_at(search->at + index * sizeof(object), sizeof(object));
    struct {
        __u64 start, words, top;
    } stack;
    /* A read that fails is slow, so small numbers are not tried. */
    if (object < GCT_STACK_PAGE || object % sizeof(object) ||
        bpf_probe_read_user(&stack, sizeof(stack), (const void *)object) || !stack.start ||
        stack.words > MOST_STACK_WORDS || (stack.top - stack.start) / sizeof(object) >= stack.words)
        return 0;
    search->found = object;
    return 1;
}

GCT_FUNCTION __u64 find_stack(__u64 address, __u32 count)
{
    struct search search = {.at = address};
    bpf_loop(count, try_pointer, &search, 0);
    return search.found;
}

/* `size` can exceed the object and reach an unmapped page. Then only the first page is copied. */
GCT_INLINE __u64 copy_bytes(__u8 *to, __u64 address, __u64 size)
{
    size = gct_index(size < GCT_COPY_BYTES ? size : GCT_COPY_BYTES - 1, GCT_COPY_BYTES);
    if (bpf_probe_read_user(to, (__u32)size, (const void *)address) == 0)
        return size;
    __u64 in_page = gct_index(-address, GCT_STACK_PAGE);
    return in_page < size && bpf_probe_read_user(to, (__u32)in_page, (const void *)address) == 0
               ? in_page
               : 0;
}

GCT_INLINE __u64 value_of(const struct gct_fetch *fetch, const __u64 *values, __u8 *room)
{
    __u64 base = values[gct_index(fetch->base, GCT_RECIPE_FETCHES)] & ~(__u64)fetch->tags;
    __u64 amount = values[gct_index(fetch->count, GCT_RECIPE_FETCHES)] * fetch->unit;
    __u64 address = base + (__u64)fetch->offset;
    if (fetch->base && !base)
        return 0;
    switch (fetch->kind) {
    case GCT_ADDRESS:
        return address + amount;
    case GCT_LOAD:
        return word_at(address + amount, fetch->size);
    case GCT_COPY:
        return copy_bytes(room, address, fetch->size + amount);
    case GCT_TEXT: {
        long length = bpf_probe_read_user_str(room, GCT_TEXT_BYTES, (const void *)address);
        return length > 0 ? (__u64)length : 0;
    }
    case GCT_FIND_THREAD:
        return find_thread(address, fetch->link, fetch->key);
    case GCT_FIND_STACK:
        return find_stack(address, fetch->size);
    default:
        return 0;
    }
}

static long run_fetch(__u32 turn, const struct walk *walk)
{
    const struct gct_recipe *recipe = walk->recipe;
    struct gct_script *script = &walk->event->script;
    __u64 *values = walk->event->values, used = script->size;
    __u32 first = recipe->frame, round = recipe->length - first, place = turn + 1;
    __asm__ volatile("" : "+r"(used));
    if (used >= GCT_SCRIPT_BYTES || !round)
        return 1;
    place = place < first ? place : first + (place - first) % round;
    const struct gct_fetch *fetch = &recipe->fetches[gct_index(place, GCT_RECIPE_FETCHES)];
    __u64 value = place == first && turn >= first
                      ? values[gct_index(recipe->next, GCT_RECIPE_FETCHES)]
                      : value_of(fetch, values, &script->bytes[used + sizeof(value)]);
    if (place == first &&
        (!value ||
         (recipe->limit && value >= values[gct_index(recipe->limit, GCT_RECIPE_FETCHES)]))) {
        script->is_whole = true;
        return 1;
    }
    values[gct_index(place, GCT_RECIPE_FETCHES)] = value;
    *(__u64 *)&script->bytes[used] = value;
    bool copied = fetch->kind == GCT_COPY || fetch->kind == GCT_TEXT;
    script->size = (__u32)(used + sizeof(value) + (copied ? (value + 7) & ~7ULL : 0));
    return 0;
}

GCT_INLINE void copy_script(struct gct_stack_event *event)
{
    __u32 serial = event->serial;
    struct walk walk = {bpf_map_lookup_elem(&recipes, &serial), event};
    event->script.size = 0;
    event->script.is_whole = !walk.recipe;
    event->values[0] = 0;
    if (walk.recipe)
        bpf_loop(MOST_FETCHES, run_fetch, &walk, 0);
}
