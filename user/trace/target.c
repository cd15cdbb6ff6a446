#include "trace/target.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

struct target *target_new(struct engine *engine, struct modules *modules, int pid,
                          struct error *error)
{
    struct gct_target *shared = engine_add_target(engine, pid);
    if (!shared) {
        error_set(error, 0, "the limit of %u targets is reached", engine->limits.targets);
        error_advise(error, "trace fewer processes at once");
        return NULL;
    }
    struct arena arena = {0};
    struct target *target = arena_new(&arena, struct target);
    *target = (struct target){
        .arena = arena, .engine = engine, .shared = shared, .name = "", .command = ""};
    survey_init(&target->survey, modules);
    return target;
}

void target_free(struct target *target)
{
    if (!target)
        return;
    target_end(target);
    vec_each(probes, &target->probes)
        probes_free(*probes);
    target->shared->serial = 0;
    survey_release(&target->survey);
    arena_release(&target->arena);
}

/* The kernel can accept a probe and never place it, for example after an overlayfs copy-up. */
static int verify(const struct use *use, const struct process *process, struct error *error)
{
    const struct mapping *mapping = &use->mapping;
    int memory = process_open_file(process, "mem", O_RDONLY);
    bool placed = true;
    vec_each(site, &use->plan->sites) {
        uint64_t address = mapping->start + (site->offset - mapping->offset);
        uint8_t byte;
        if (memory >= 0 && address >= mapping->start && address < mapping->end &&
            pread(memory, &byte, 1, (off_t)address) == 1)
            placed &= byte == arch.breakpoint;
    }
    file_close(&memory);
    if (placed || process_has_exited(process))
        return 0;
    error_set(error, 0, "the kernel accepted probes on %s but did not place them in the process",
              mapping->path);
    return advise(
        error, "%s",
        process_live_thread(process) != process->pid
            ? "its main thread has exited, which multi links cannot handle: use --link perf"
            : "the file was probably changed in an overlay filesystem after the process started; "
              "restart the process");
}

static struct probes *attach(struct target *target, const struct use *use,
                             const struct process *process, struct error *error)
{
    struct probes *probes = probes_new(target->engine, target->shared, use->module->file->fd,
                                       use->plan->sites.at, use->plan->sites.len, error);
    if (probes && probes_arm(probes, process_live_thread(process), error) == 0 &&
        verify(use, process, error) == 0)
        return probes;
    probes_free(probes);
    return NULL;
}

static void drop_loader(struct target *target)
{
    probes_free(target->loader);
    target->loader = NULL;
}

int target_refresh(struct target *target, const struct process *process, bool patient,
                   struct error *error)
{
    struct survey *survey = &target->survey;
    if (!target->began) {
        target->name = process_name(&target->arena, process);
        target->command = process_command(&target->arena, process);
    }
    if (survey_process(survey, process, error) < 0)
        return -1;
    if (patient && !target->loader && survey->loader.plan && !survey_is_complete(survey)) {
        target->loader = attach(target, &survey->loader, process, error);
        /* It may have loaded more before the hook was in place. */
        if (!target->loader || survey_process(survey, process, error) < 0)
            return -1;
    }
    if (survey_is_complete(survey))
        drop_loader(target);

    while (target->probes.len < survey->uses.len) {
        struct probes *probes =
            attach(target, &survey->uses.at[target->probes.len], process, error);
        if (!probes)
            return -1;
        vec_push(&target->arena, &target->probes, probes);
    }
    if (!target->began && survey_has_sites(survey)) {
        target->began = monotonic_ns();
        __atomic_store_n(&target->shared->live, 1, __ATOMIC_RELEASE);
    }
    return 0;
}

void target_end(struct target *target)
{
    if (target->ended)
        return;
    __atomic_store_n(&target->shared->live, 0, __ATOMIC_RELEASE);
    target->ended = monotonic_ns();
    drop_loader(target);
    vec_each(probes, &target->probes)
        probes_disarm(*probes);
}

struct hit_counts target_hits(const struct target *target)
{
    struct hit_counts hits = {0};
    vec_each(probes, &target->probes)
        probes_count_hits(*probes, &hits);
    return hits;
}
