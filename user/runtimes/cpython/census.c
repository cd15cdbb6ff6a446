/*
 * Counts the objects that CPython's collector tracks, by walking its lists while they change.
 * A walk that the process tears gives plausible wrong counts. So each object must point back at
 * the one before it, a list must end at its own head, and afterwards a sample of its links must
 * still hold.
 */

#include <errno.h>
#include <string.h>

#include "base/set.h"
#include "base/units.h"
#include "gctrace/modes/types.h"
#include "gctrace/runtimes/cpython.h"
#include "runtimes/cpython/cpython.h"

#define CENSUS_MAX_OBJECTS 30000000 /* in one generation */
#define PAGE 4096
#define CACHED_PAGES 2048
#define MAX_TEARS 200
#define TRIES 8
#define SAMPLED_LINKS 64
#define LONG_LIST 10000 /* a shorter one may well have been collected by the time it is sampled */

struct visit {
    uint64_t object, type;
};

struct page {
    uint64_t address, age;
    uint8_t bytes[PAGE + sizeof(struct cpython_tracked)];
    size_t size;
};

struct census {
    struct arena arena;
    const struct runtime_process *process;
    const _Atomic bool *give_up;
    struct page *pages;
    uint64_t age; /* pages of another are stale */
    uint64_t heads[GENERATIONS + 1];
    VEC(struct visit) visits;
    bool has_too_many;
};

static bool read_object(struct census *census, uint64_t address, struct cpython_tracked *object)
{
    struct page *page = &census->pages[address / PAGE % CACHED_PAGES];
    uint64_t start = address - address % PAGE;
    if (page->address != start || page->age != census->age) {
        page->address = start;
        page->age = census->age;
        page->size =
            memory_read_some(census->process->memory, start, page->bytes, sizeof(page->bytes));
    }
    if (address - start + sizeof(*object) > page->size)
        return false;
    memcpy(object, page->bytes + (address - start), sizeof(*object));
    object->next &= ~CPYTHON_LINK_FLAGS;
    object->previous &= ~CPYTHON_LINK_FLAGS;
    return true;
}

static bool is_linked(struct census *census, uint64_t first, uint64_t second)
{
    struct cpython_tracked a, b;
    return read_object(census, first, &a) && a.next == second && read_object(census, second, &b) &&
           b.previous == first;
}

static bool is_head(struct census *census, uint64_t address)
{
    struct cpython_tracked head;
    return read_object(census, address, &head) && is_linked(census, address, head.next);
}

/*
 * The statistics follow the frozen objects, which follow the generations. In between there can be a
 * pointer, and padding too, because Debian 13's build aligns the lists to only 4 bytes.
 */
static bool find_heads(struct census *census, uint64_t statistics)
{
    for (uint64_t padding = 0; padding <= sizeof(uint32_t); padding += sizeof(uint32_t)) {
        for (uint64_t gap = 0; gap < 2 * sizeof(uint64_t); gap += sizeof(uint32_t)) {
            bool found = true;
            for (size_t i = 0; found && i <= GENERATIONS; i++) {
                census->heads[i] = statistics - padding - (i + 1) * GENERATION_SIZE - (i ? gap : 0);
                found = is_head(census, census->heads[i]);
            }
            if (found)
                return true;
        }
    }
    return false;
}

static bool is_any_head(const struct census *census, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(census->heads); i++)
        if (census->heads[i] == address)
            return true;
    return false;
}

/* The object before the visit at this index, in a list whose visits start at `first`. */
static uint64_t before(const struct census *census, uint64_t head, size_t first, size_t index)
{
    return index > first ? census->visits.at[index - 1].object : head;
}

static bool still_holds(struct census *census, uint64_t head, size_t first)
{
    size_t length = census->visits.len - first, broken = 0;
    census->age++;
    for (size_t i = 0; length >= LONG_LIST && i < SAMPLED_LINKS; i++) {
        size_t index = first + i * length / SAMPLED_LINKS;
        broken +=
            !is_linked(census, before(census, head, first, index), census->visits.at[index].object);
    }
    return broken <= SAMPLED_LINKS / 8;
}

/* A collection moves objects to a list of its own, in which a walk never comes to a known head. */
static bool is_circling(const struct census *census, size_t first, uint64_t next)
{
    size_t length = census->visits.len - first;
    return length && census->visits.at[first + length / 2].object == next;
}

static bool walk(struct census *census, uint64_t head)
{
    size_t first = census->visits.len, tears = 0;
    census->age++;
    while (census->visits.len - first <= CENSUS_MAX_OBJECTS && tears < MAX_TEARS &&
           !*census->give_up) {
        uint64_t last = before(census, head, first, census->visits.len);
        struct cpython_tracked from, to;
        if (read_object(census, last, &from) && read_object(census, from.next, &to) &&
            to.previous == last) {
            if (is_any_head(census, from.next))
                return from.next == head && still_holds(census, head, first);
            if (is_circling(census, first, from.next))
                return false;
            vec_push(&census->arena, &census->visits, {from.next, to.type});
            continue;
        }
        /* Go back to the last object that is still where it was. */
        tears++;
        census->age++;
        while (census->visits.len > first && !*census->give_up &&
               !is_linked(census, before(census, head, first, census->visits.len - 1),
                          census->visits.at[census->visits.len - 1].object))
            census->visits.len--;
    }
    return false;
}

/*
 * The oldest first, so that an object which is promoted meanwhile is not counted twice. A busy
 * process empties its youngest list faster than it can be walked, and those few are then left out.
 */
static bool walk_all(struct census *census)
{
    for (size_t i = 0; i < COUNT_OF(census->heads); i++) {
        size_t first = census->visits.len, tries = 0;
        while (!walk(census, census->heads[i])) {
            census->has_too_many = census->visits.len - first > CENSUS_MAX_OBJECTS;
            if (census->has_too_many || *census->give_up)
                return false;
            bool is_long = census->visits.len - first >= LONG_LIST;
            census->visits.len = first;
            if (is_long || ++tries == TRIES)
                return !is_long && i == GENERATIONS;
        }
    }
    return true;
}

struct counted {
    uint64_t type, count;
};

static int by_type(const void *a, const void *b)
{
    return ORDER(((const struct counted *)a)->type, ((const struct counted *)b)->type);
}

static const char *name_of(struct arena *arena, const struct runtime_process *process,
                           uint64_t type)
{
    char name[GCT_TYPE_NAME_SIZE] = "";
    uint64_t address;
    if (!memory_read(process->memory, type + CPYTHON_TYPE_NAME, &address, sizeof(address)) ||
        !memory_read_some(process->memory, address, name, sizeof(name) - 1))
        return "[unknown]";
    return arena_strdup(arena, name);
}

static void add_up(struct census *census, struct arena *arena, live_vec *types)
{
    struct set known = {.compare = by_type};
    VEC(struct counted *) all = {0};
    vec_each(visit, &census->visits) {
        if (*census->give_up)
            break;
        struct counted *counted = set_find(&known, &(struct counted){.type = visit->type});
        if (!counted) {
            counted = *vec_push(&census->arena, &all, arena_new(&census->arena, struct counted));
            counted->type = visit->type;
            set_add(&known, counted);
        }
        counted->count++;
    }
    set_release(&known);
    vec_each(counted, &all)
        vec_push(arena, types,
                 {name_of(arena, census->process, (*counted)->type), .count = (*counted)->count});
}

static uint64_t word_of(const struct runtime_process *process, const char *name)
{
    uint64_t word;
    return runtime_read(process, name, &word) ? word : 0;
}

static bool is_finalizing(const struct runtime_process *process)
{
    return word_of(process, FINALIZING) || word_of(process, FINALIZING_UNTIL_3_12);
}

int cpython_count_live(struct arena *arena, const struct runtime_process *process,
                       const _Atomic bool *give_up, live_vec *types, struct error *error)
{
    struct cpython_layout layout;
    if (cpython_layout(process, &layout, error) < 0)
        return -1;
    uint64_t statistics = cpython_statistics(process, &layout);
    if (!statistics || is_finalizing(process))
        return fail(error, "the interpreter was not running when gctrace looked");
    struct census census = {.process = process, .give_up = give_up, .age = 1};
    census.pages = arena_array(&census.arena, struct page, CACHED_PAGES);
    bool found = false;
    for (size_t tries = 0; !found && tries < TRIES; tries++, census.age++)
        found = find_heads(&census, statistics);
    bool whole = found && walk_all(&census) && !is_finalizing(process);
    if (whole)
        add_up(&census, arena, types);
    arena_release(&census.arena);
    if (census.has_too_many) {
        error_set(error, 0, "one generation has more than %s, which is gctrace's limit",
                  human_count(CENSUS_MAX_OBJECTS).text);
        error->code = E2BIG;
        return -1;
    }
    if (*give_up)
        return fail(error, "the trace ended when %s had been counted; trace for longer",
                    human_count(census.visits.len).text);
    if (!found)
        return fail(error, "the collector's lists were not found, or were changing each time");
    return whole ? 0 : fail(error, "the process changed its lists during each walk of them");
}
