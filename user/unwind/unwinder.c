#include "unwind/unwinder.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/memo.h"
#include "proc/vdso.h"
#include "unwind/files.h"

#define PAGE_SHIFT 12
#define ANONYMOUS "[anonymous code]"

struct area {
    struct mapping mapping; /* without its path */
    struct mapped_file *file;
};

struct unwinder {
    struct arena arena;
    struct process process;
    struct files *files;
    VEC(struct area) areas;         /* the program's own first; a later one hides an earlier one */
    struct memo answers[QUESTIONS]; /* by address */
    struct memo fileless;           /* pages that are known to belong to no file */
    frame_vec anonymous;            /* the one frame of an address in such a page */
};

static const struct area *known_area(const struct unwinder *unwinder, uint64_t address)
{
    for (size_t i = unwinder->areas.len; i--;) {
        const struct area *area = &unwinder->areas.at[i];
        if (address >= area->mapping.start && address < area->mapping.end)
            return area;
    }
    return NULL;
}

static bool is_known(const struct unwinder *unwinder, const struct mapping *mapping)
{
    const struct area *area = known_area(unwinder, mapping->start);
    return area && mapping->end <= area->mapping.end &&
           area->mapping.start - area->mapping.offset == mapping->start - mapping->offset &&
           mapping_same_file(&area->mapping, mapping);
}

static void add_mappings(struct unwinder *unwinder, const mapping_vec *mappings)
{
    vec_each(mapping, mappings) {
        if (is_known(unwinder, mapping))
            continue;
        vec_each(area, &unwinder->areas)
            if (area->mapping.start < mapping->end && mapping->start < area->mapping.end)
                memset(unwinder->answers, 0, sizeof(unwinder->answers));
        struct area area = {*mapping, files_add(unwinder->files, &unwinder->process, mapping)};
        area.mapping.path = NULL;
        vec_push(&unwinder->arena, &unwinder->areas, area);
    }
}

static int read_mappings(struct unwinder *unwinder, struct error *error)
{
    struct arena scratch = {0};
    mapping_vec mappings = {0};
    int result = mappings_read(&scratch, &unwinder->process, &mappings, error);
    struct mapping vdso;
    if (mappings.len && vdso_find(&unwinder->process, &vdso))
        vec_push(&scratch, &mappings, vdso);
    /* If the first mapping is new, the process has called exec, and these are another program's. */
    if (result == 0 && mappings.len && (!unwinder->areas.len || is_known(unwinder, mappings.at)))
        add_mappings(unwinder, &mappings);
    arena_release(&scratch);
    return result;
}

/* Reads the mappings again for an unknown address. The result is valid until the next call. */
static const struct area *area_at(struct unwinder *unwinder, uint64_t address)
{
    const struct area *area = known_area(unwinder, address);
    if (area || memo_get(&unwinder->fileless, address >> PAGE_SHIFT))
        return area;
    struct error ignored;
    if (!process_has_exited(&unwinder->process))
        read_mappings(unwinder, &ignored);
    area = known_area(unwinder, address);
    if (!area)
        memo_put(&unwinder->arena, &unwinder->fileless, address >> PAGE_SHIFT, unwinder);
    return area;
}

void unwinder_note(struct unwinder *unwinder, uint64_t address)
{
    area_at(unwinder, address);
}

struct unwinder *unwinder_new(const struct process *process, const string_vec *debug_directories,
                              struct error *error)
{
    struct files *files = files_new(process, debug_directories, error);
    if (!files)
        return NULL;
    struct unwinder *unwinder = arena_new_owner(struct unwinder, .files = files);
    vec_push(&unwinder->arena, &unwinder->anonymous, {.function = ANONYMOUS});
    unwinder->process = process_copy(process);
    if (unwinder->process.pidfd < 0)
        error_set(error, errno, "cannot keep hold of process %d", process->pid);
    else if (read_mappings(unwinder, error) == 0)
        return unwinder;
    unwinder_free(unwinder);
    return NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    files_free(unwinder->files);
    file_close(&unwinder->process.pidfd);
    arena_release(&unwinder->arena);
}

/* Asks about the addresses, remembers the answers, and empties the list. */
static void ask(struct unwinder *unwinder, const struct area *area, enum question question,
                u64_vec *addresses)
{
    void *answers[MAX_ADDRESSES];
    if (addresses->len)
        files_ask(unwinder->files, area->file, &area->mapping, question, addresses, answers);
    for (size_t i = 0; i < addresses->len; i++)
        memo_put(&unwinder->arena, &unwinder->answers[question], addresses->at[i], answers[i]);
    addresses->len = 0;
}

/* NULL for an address in no file. */
static const void *answer_at(struct unwinder *unwinder, enum question question, uint64_t address)
{
    const void *known = memo_get(&unwinder->answers[question], address);
    const struct area *area = known ? NULL : area_at(unwinder, address);
    if (!area)
        return known;
    ask(unwinder, area, question, &(u64_vec){&address, 1, 1});
    return memo_get(&unwinder->answers[question], address);
}

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void unwinder_prepare(struct unwinder *unwinder, enum question question, u64_vec *addresses)
{
    uint64_t room[MAX_ADDRESSES];
    u64_vec batch = {room, 0, MAX_ADDRESSES};
    const struct area *batched = NULL;
    vec_sort(addresses, ascending);
    vec_each(address, addresses) {
        if ((address > addresses->at && *address == address[-1]) ||
            memo_get(&unwinder->answers[question], *address))
            continue;
        const struct area *area = known_area(unwinder, *address);
        if (area != batched || batch.len == batch.cap)
            ask(unwinder, batched, question, &batch);
        batched = area;
        if (area)
            batch.at[batch.len++] = *address;
    }
    ask(unwinder, batched, question, &batch);
}

struct walk unwinder_walk(struct unwinder *unwinder, const struct captured *thread,
                          uint64_t *addresses, size_t most)
{
    struct walk walk = {.last.pc = thread->pc};
    memcpy(walk.last.regs, thread->regs, sizeof(walk.last.regs));
    for (uint64_t address = thread->pc; walk.depth < most && !walk.is_complete;) {
        addresses[walk.depth++] = address;
        const struct frame_rule *rule = answer_at(unwinder, ASK_RULE, address);
        if (!rule || rule->kind == FRAME_UNKNOWN ||
            (rule->kind != FRAME_OUTERMOST && !rule_apply(rule, thread, &walk.last)))
            break;
        walk.is_complete = rule->kind == FRAME_OUTERMOST || !walk.last.pc;
        address = walk.last.pc - (rule->kind == FRAME_CALLED);
    }
    return walk;
}

const char *unwinder_function(struct unwinder *unwinder, uint64_t address)
{
    return answer_at(unwinder, ASK_NAME, address) ?: ANONYMOUS;
}

const char *unwinder_allocated_type(struct unwinder *unwinder, uint64_t address)
{
    const char *type = answer_at(unwinder, ASK_TYPE, address);
    return type && *type ? type : NULL;
}

const frame_vec *unwinder_resolve(struct unwinder *unwinder, uint64_t address)
{
    return answer_at(unwinder, ASK_FRAMES, address) ?: &unwinder->anonymous;
}

void unwinder_report(const struct unwinder *unwinder, const char *option, struct arena *arena,
                     struct process_stats *stats)
{
    vec_each(file, &unwinder->files->all)
        if ((*file)->failure)
            process_add_gap(
                arena, stats, arena_printf(arena, "%s in %s", option, (*file)->mapping.path),
                arena_printf(arena, "some names, lines and callers are missing, because %s",
                             (*file)->failure),
                0);
}
