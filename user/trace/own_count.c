#include "trace/own_count.h"

#include <string.h>

#include "base/text.h"
#include "trace/live_code.h"

/*
 * The runtime and gctrace count a collection at different moments, so they can differ by one at the
 * first reading and by one at the last.
 */
#define UNDER_WAY 2
/* A count that rises faster is some other data, as after the runtime has freed its state. */
#define SHORTEST_COLLECTION_NS 100

void own_count_release(struct own_count *count)
{
    arena_release(&count->arena);
}

static bool find_in(struct arena *arena, const struct runtime_process *runtime, bool resets,
                    struct own_counters *counters)
{
    *counters = (struct own_counters){.may_be_low = resets, .resets = resets};
    vec_each(named, runtime->variables) {
        if (!text_starts(named->name, PLAN_OWN_COUNT))
            continue;
        const char *kind = named->name + strlen(PLAN_OWN_COUNT);
        uint64_t address = runtime_follow(runtime, &named->variable);
        if (!address)
            return false;
        vec_push(arena, &counters->all, {*kind ? kind : NULL, address, named->variable.size});
        counters->has_every_kind |= !*kind;
    }
    return (!runtime->runtime->find_counters ||
            runtime->runtime->find_counters(arena, runtime, counters)) &&
           counters->all.len;
}

/* Kinds that the probes cannot tell apart in this build must be counted as one. */
static void keep_to_kinds(struct own_counters *counters, const struct plan *plan)
{
    bool has_them = true;
    vec_each(counter, &counters->all)
        has_them &= !counter->kind || text_is_among(counter->kind, &plan->labels.texts);
    if (has_them || !counters->has_every_kind)
        return;
    vec_each(counter, &counters->all)
        counter->kind = NULL;
    counters->kind_words.len = 0;
}

static uint64_t value_of(const struct own_counter *counter, uint64_t word)
{
    return counter->size < sizeof(word) ? word & ((UINT64_C(1) << 8 * counter->size) - 1) : word;
}

/* The counters, and then the objects collected. */
static u64_vec addresses_of(struct arena *arena, const struct own_counters *counters)
{
    u64_vec addresses = {0};
    vec_each(counter, &counters->all)
        vec_push(arena, &addresses, counter->address);
    vec_each(address, &counters->collected)
        vec_push(arena, &addresses, *address);
    return addresses;
}

static uint64_t gained_in_all(const struct own_count *count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count->counters.all.len; i++)
        sum += count->readings[i].gained;
    return sum;
}

static void take(struct own_count *count, const uint64_t *words, uint64_t time, bool counts)
{
    const struct own_counters *counters = &count->counters;
    uint64_t collected = 0;
    for (size_t i = 0; i < counters->collected.len; i++)
        collected += words[counters->all.len + i];
    for (size_t i = 0; i <= counters->all.len; i++) {
        struct counter_reading *reading = &count->readings[i];
        uint64_t value =
            i < counters->all.len ? value_of(&counters->all.at[i], words[i]) : collected;
        reading->last_gain = counts ? gained(value, reading->latest) : 0;
        reading->gained += reading->last_gain;
        reading->latest = value;
    }
    count->read_before = count->read_at;
    count->read_at = time;
}

void own_count_note(struct own_count *count, const uint64_t *words, uint64_t time)
{
    bool is_sound = count->read_at && time > count->read_at;
    for (size_t i = 0; is_sound && i < count->counters.all.len; i++)
        is_sound = value_of(&count->counters.all.at[i], words[i]) - count->readings[i].latest <=
                   1 + (time - count->read_at) / SHORTEST_COLLECTION_NS;
    if (is_sound)
        take(count, words, time, true);
}

/* Keeps the counters that it has, unless they have moved, or better ones can be had for free. */
static bool adopt(struct own_count *count, struct arena *arena, const struct own_counters *found,
                  bool is_sampled)
{
    const struct own_counters *known = &count->counters;
    bool is_other = found->all.len != known->all.len,
         has_moved = !is_other && found->all.at->address != known->all.at->address;
    if (known->all.len && !has_moved && !(is_other && count->began_at_zero && !is_sampled))
        return false;
    count->is_unreliable |= has_moved;
    count->began_at_zero &= !has_moved;
    count->is_checked &= !has_moved;
    arena_release(&count->arena);
    count->arena = *arena;
    *arena = (struct arena){0};
    count->counters = *found;
    count->readings = arena_array(&count->arena, struct counter_reading, found->all.len + 1);
    count->read_at = 0;
    return true;
}

static bool read_counters(struct own_count *count, const struct mapped_module *mapped,
                          struct memory memory, bool is_sampled)
{
    struct arena arena = {0};
    struct runtime_process runtime = live_code_runtime(mapped);
    struct own_counters found;
    runtime.memory = memory;
    bool is_read = find_in(&arena, &runtime, mapped->plan->own_count_resets, &found);
    keep_to_kinds(&found, mapped->plan);
    bool is_new = is_read && adopt(count, &arena, &found, is_sampled);
    u64_vec words = is_read ? addresses_of(&arena, &count->counters) : (u64_vec){0};
    uint64_t now = monotonic_ns(), fallen = 0;
    for (size_t i = 0; is_read && i < words.len; i++) {
        uint64_t address = words.at[i];
        words.at[i] = 0;
        is_read = memory_read(memory, address, &words.at[i],
                              i < count->counters.all.len ? count->counters.all.at[i].size
                                                          : sizeof(*words.at));
        fallen += is_read && i < count->counters.all.len && words.at[i] < count->readings[i].latest;
    }
    if (is_read && (!count->read_at || fallen))
        take(count, words.at, now, is_new && count->began_at_zero);
    else if (is_read)
        own_count_note(count, words.at, now);
    count->counters.may_be_low |= fallen;
    count->is_unreliable |= fallen;
    arena_release(&arena);
    return is_read && count->read_at == now;
}

static bool may_have_count(const struct plan *plan)
{
    vec_each(named, &plan->variables)
        if (text_starts(named->name, PLAN_OWN_COUNT) || runtime_named(plan->runtime)->find_counters)
            return true;
    return false;
}

static void check(struct own_count *count, uint64_t before, uint64_t after)
{
    if (!count->is_checked && before != after)
        return;
    if (!count->is_checked) {
        count->is_checked = true;
        count->ours_at = before;
        count->theirs_at = gained_in_all(count);
    }
    count->theirs = gained_in_all(count) - count->theirs_at;
    count->ours_before = before - count->ours_at;
    count->ours_after = after - count->ours_at;
    count->is_unreliable |= count->theirs > count->ours_after + UNDER_WAY ||
                            count->ours_before > count->theirs + UNDER_WAY;
}

static bool sees_all(const struct gct_target *shared)
{
    const struct gct_arming *arming = &shared->arming;
    return !((arming->broken | arming->overspent | ~arming->armed) & GCT_ESSENTIAL_GATES);
}

void own_count_read(struct own_count *count, const struct program *program,
                    const struct gct_target *shared, const struct process *process)
{
    const struct mapped_module *mapped = NULL;
    vec_each(file, &program->mapped)
        mapped = !mapped && may_have_count(file->plan) ? file : mapped;
    if (!mapped)
        return;
    struct memory memory = memory_open(process, false);
    uint64_t before = __atomic_load_n(&shared->collections, __ATOMIC_ACQUIRE);
    bool is_read = read_counters(count, mapped, memory, !sees_all(shared));
    uint64_t after = __atomic_load_n(&shared->collections, __ATOMIC_ACQUIRE);
    memory_close(&memory);
    count->began_at_zero |= !count->is_tried && !is_read;
    count->is_tried = true;
    if (is_read && count->counters.has_every_kind && sees_all(shared))
        check(count, before, after);
}

void own_count_skip(struct own_count *count)
{
    count->read_at = 0;
    count->began_at_zero = count->is_checked = false;
    count->theirs = count->ours_before = count->ours_after = 0;
}

enum count_verdict own_count_verdict(const struct own_count *count)
{
    if (count->theirs > count->ours_after + UNDER_WAY)
        return COUNT_TOO_FEW;
    if (count->ours_before > count->theirs + UNDER_WAY)
        return count->counters.may_be_low ? COUNT_UNCHECKED : COUNT_TOO_MANY;
    /* A difference that is too small to raise an alarm is no agreement either. */
    return count->is_checked && count->theirs >= count->ours_before &&
                   count->theirs <= count->ours_after
               ? COUNT_AGREES
               : COUNT_UNCHECKED;
}

size_t own_count_watch(const struct own_count *count, struct gct_watching *watching)
{
    struct arena scratch = {0};
    u64_vec addresses = addresses_of(&scratch, &count->counters);
    size_t place = addresses.len;
    vec_each(address, &count->counters.kind_words)
        vec_push(&scratch, &addresses, *address);
    bool fits = addresses.len <= GCT_STATE_WORDS && !count->is_unreliable;
    for (size_t i = 0; i < GCT_STATE_WORDS; i++)
        watching->addresses[i] = fits && i < addresses.len ? addresses.at[i] : 0;
    watching->flag_address = fits ? count->counters.flag : 0;
    arena_release(&scratch);
    return place;
}

uint64_t own_count_sum(const struct own_count *count, const uint64_t *words)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count->counters.all.len; i++)
        sum += value_of(&count->counters.all.at[i], words[i]);
    return sum;
}

uint64_t own_count_latest_sum(const struct own_count *count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count->counters.all.len; i++)
        sum += count->readings[i].latest;
    return sum;
}

const char *own_count_changed_kind(const struct own_count *count, const uint64_t *before,
                                   const uint64_t *after)
{
    const char *kind = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < count->counters.all.len; i++) {
        const struct own_counter *counter = &count->counters.all.at[i];
        uint64_t value = value_of(counter, after[i]);
        if (value == value_of(counter, before[i]) || value >= least)
            continue;
        kind = counter->kind;
        least = value;
    }
    return kind;
}

own_total_vec own_count_totals(struct arena *arena, const struct own_count *count)
{
    own_total_vec totals = {0};
    if (count->is_unreliable || count->counters.resets)
        return totals;
    for (size_t i = 0; i < count->counters.all.len; i++) {
        const char *kind = count->counters.all.at[i].kind;
        if (!totals.len || !text_equal(totals.at[totals.len - 1].kind, kind))
            vec_push(arena, &totals, {kind, 0});
        totals.at[totals.len - 1].count += count->readings[i].gained;
    }
    return totals;
}

uint64_t own_count_extend(struct own_count *count, uint64_t until)
{
    uint64_t sum = 0;
    for (size_t i = 0; count->read_before && count->read_at && i < count->counters.all.len; i++) {
        uint64_t more = (uint64_t)((double)count->readings[i].last_gain *
                                   (double)gained(until, count->read_at) /
                                   (double)(count->read_at - count->read_before));
        count->readings[i].gained += more;
        sum += more;
    }
    return sum;
}

uint64_t own_count_collected(const struct own_count *count)
{
    return count->readings && !count->is_unreliable
               ? count->readings[count->counters.all.len].gained
               : 0;
}
