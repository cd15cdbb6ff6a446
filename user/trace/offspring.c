#include "trace/offspring.h"

#include <errno.h>
#include <signal.h>

#include "base/text.h"
#include "base/units.h"
#include "kernel/holder.h"

#define GAP "children"
#define FIRST_LOOK_NS (50 * NS_PER_MS)
#define LAST_LOOK_NS (10 * NS_PER_S)

struct descendant {
    int pid, root;
    const struct profile *runtime; /* NULL until one is found */
    uint64_t look_at, look_delay;
};

/* How many descendants of one root have run one runtime, including those that have exited. */
struct offspring_count {
    int root;
    const struct profile *runtime;
    uint64_t count;
};

static struct descendant *find(const struct offspring *offspring, int pid)
{
    vec_each(descendant, &offspring->living)
        if (descendant->pid == pid)
            return descendant;
    return NULL;
}

static uint64_t *count_of(struct offspring *offspring, const struct descendant *descendant)
{
    offspring->changed = true;
    vec_each(row, &offspring->counts)
        if (row->root == descendant->root && row->runtime == descendant->runtime)
            return &row->count;
    return &vec_push(&offspring->arena, &offspring->counts,
                     {descendant->root, descendant->runtime, 0})
                ->count;
}

static void set_runtime(struct offspring *offspring, struct descendant *descendant,
                        const struct profile *runtime)
{
    if (descendant->runtime)
        --*count_of(offspring, descendant);
    descendant->runtime = runtime;
    if (runtime)
        ++*count_of(offspring, descendant);
}

static struct descendant *add(struct offspring *offspring, int root, int pid)
{
    struct descendant *descendant = find(offspring, pid);
    if (!descendant)
        descendant = vec_push(&offspring->arena, &offspring->living, {0});
    *descendant = (struct descendant){.pid = pid, .root = root, .look_delay = FIRST_LOOK_NS};
    return descendant;
}

static void look(struct offspring *offspring, struct descendant *descendant, uint64_t now)
{
    struct process process;
    struct program program;
    struct error ignored;
    program_init(&program, offspring->modules);
    program.only_identifies = true;
    program.functions_wanted = 0;
    if (process_open(&process, descendant->pid, &ignored) == 0)
        program_scan(&program, &process, hold_limit_ns(), &ignored);
    set_runtime(offspring, descendant, program.profile);
    program_release(&program);
    process_close(&process);
    descendant->look_at = now + descendant->look_delay;
    if (descendant->look_delay < LAST_LOOK_NS)
        descendant->look_delay *= 2;
}

static void add_below(struct offspring *offspring, int root, const struct process *parent)
{
    struct arena scratch = {0};
    u64_vec children = process_children(&scratch, parent);
    vec_each(pid, &children) {
        struct error ignored;
        if (find(offspring, (int)*pid))
            continue;
        engine_watch(offspring->engine, (int)*pid, 0, &ignored);
        look(offspring, add(offspring, root, (int)*pid), monotonic_ns());
        add_below(offspring, root, &(struct process){.pid = (int)*pid});
    }
    arena_release(&scratch);
}

void offspring_add_existing(struct offspring *offspring, const struct process *root)
{
    add_below(offspring, root->pid, root);
}

void offspring_fork(struct offspring *offspring, int parent, int child,
                    const struct profile *runtime)
{
    const struct descendant *known = find(offspring, parent);
    runtime = known ? known->runtime : runtime;
    set_runtime(offspring, add(offspring, known ? known->root : parent, child), runtime);
}

bool offspring_has(const struct offspring *offspring, int pid)
{
    return find(offspring, pid);
}

void offspring_add(struct offspring *offspring, int pid, const struct profile *runtime)
{
    if (find(offspring, pid))
        return;
    struct descendant *descendant = add(offspring, 0, pid);
    if (runtime)
        set_runtime(offspring, descendant, runtime);
    else
        look(offspring, descendant, monotonic_ns());
}

uint64_t offspring_total(const struct offspring *offspring)
{
    uint64_t total = 0;
    vec_each(row, &offspring->counts)
        total += row->count;
    return total;
}

void offspring_exec(struct offspring *offspring, int pid)
{
    struct descendant *descendant = find(offspring, pid);
    if (!descendant)
        return;
    descendant->look_delay = FIRST_LOOK_NS;
    look(offspring, descendant, monotonic_ns());
}

void offspring_look(struct offspring *offspring, uint64_t now)
{
    size_t kept = 0;
    vec_each(descendant, &offspring->living) {
        if (kill(descendant->pid, 0) < 0 && errno == ESRCH) {
            engine_unwatch(offspring->engine, descendant->pid);
            continue;
        }
        if (!descendant->runtime && now >= descendant->look_at)
            look(offspring, descendant, now);
        offspring->living.at[kept++] = *descendant;
    }
    offspring->living.len = kept;
}

const char *offspring_describe(struct arena *arena, const struct offspring *offspring, int root)
{
    string_vec parts = {0};
    vec_each(row, &offspring->counts)
        if (row->count && (!root || row->root == root))
            vec_push(arena, &parts,
                     arena_printf(arena, "%s %s %s", human_count(row->count).text,
                                  row->count == 1 ? "child runs" : "children run",
                                  row->runtime->name));
    return parts.len ? arena_printf(arena, "%s: add --follow", text_join(arena, &parts, " and "))
                     : NULL;
}

void offspring_report(struct offspring *offspring, const struct archive *archive)
{
    struct arena scratch = {0};
    for (size_t i = 0; offspring->changed && i < offspring->counts.len; i++) {
        int root = offspring->counts.at[i].root;
        struct target *target = archive_find(archive, root);
        const char *text = offspring_describe(&scratch, offspring, root);
        if (target)
            target_drop_gap(target, GAP);
        if (target && text)
            target_add_gap(target, LACKS_WORK, GAP, text);
    }
    offspring->changed = false;
    arena_release(&scratch);
}
