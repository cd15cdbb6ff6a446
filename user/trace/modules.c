#include "trace/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "runtimes/toolchains.h"

#define MODULE_LIFE_NS (60 * NS_PER_S)

static void module_free(struct module *module)
{
    vec_each(variant, &module->variants)
        plan_free(variant->plan);
    plan_free(module->loader);
    elf_file_free(module->file);
    arena_release(&module->arena);
}

void modules_release(struct modules *modules)
{
    vec_each(module, &modules->known)
        module_free(*module);
    arena_release(&modules->arena);
}

void modules_expire(struct modules *modules, uint64_t now)
{
    size_t kept = 0;
    vec_each(module, &modules->known) {
        if ((*module)->users)
            (*module)->last_seen = now;
        if ((*module)->last_seen + MODULE_LIFE_NS < now)
            module_free(*module);
        else
            modules->known.at[kept++] = *module;
    }
    modules->known.len = kept;
}

static bool same_contents(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static struct binary *parse(struct visit *visit)
{
    struct module *module = visit->module;
    if (!module->file)
        module->file =
            elf_file_open(fcntl(visit->fd, F_DUPFD_CLOEXEC, 0), visit->mapping->path, visit->error);
    if (module->file && !visit->binary.file)
        binary_init(&visit->binary, module->file, &visit->search, toolchain_traits(module->file));
    return module->file ? &visit->binary : NULL;
}

/*
 * Where a debug file for this visit would come from: the mount of the target's root, and the path.
 */
static const char *origin_of(struct arena *arena, const struct visit *visit)
{
    struct statx root = {0};
    statx(visit->search.root, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &root);
    return arena_printf(arena, "%llu %llu %s", root.stx_mnt_id, root.stx_ino, visit->mapping->path);
}

static bool serves(const struct module *module, const struct visit *visit)
{
    struct arena scratch = {0};
    bool trusted = !module->origin || text_equal(module->origin, origin_of(&scratch, visit));
    arena_release(&scratch);
    return trusted;
}

int visit_begin(struct modules *modules, struct visit *visit)
{
    struct stat identity;
    if (fstat(visit->fd, &identity) < 0)
        return fail_errno(visit->error, errno, "cannot examine %s", visit->mapping->path);
    vec_each(known, &modules->known) {
        if (same_contents(&(*known)->identity, &identity) && serves(*known, visit)) {
            visit->module = *known;
            return 0;
        }
    }
    struct module *module = visit->module = arena_new_owner(struct module, .identity = identity);
    struct binary *binary = parse(visit);
    if (!binary) {
        module_free(module);
        visit->module = NULL;
        return -1;
    }
    vec_push(&modules->arena, &modules->known, module);
    module->profile = planner_detect(modules->planner, binary, visit->mapping->is_executable);
    if (!visit->mapping->is_executable)
        module->loader = planner_plan_loader(binary);
    return 0;
}

const struct variant *visit_plan(struct modules *modules, struct visit *visit, bool with_profile,
                                 uint64_t functions)
{
    struct module *module = visit->module;
    struct variant wanted = {with_profile, functions, functions, NULL};
    vec_each(variant, &module->variants)
        if (variant->with_profile == wanted.with_profile &&
            variant->wanted_before == wanted.wanted_before)
            return variant;
    if (wanted.with_profile || (wanted.wanted_before && !module->loader)) {
        struct binary *binary = parse(visit);
        wanted.plan = binary ? planner_plan(modules->planner, binary,
                                            wanted.with_profile ? module->profile : NULL,
                                            &wanted.wanted_after, visit->error)
                             : NULL;
        if (!wanted.plan)
            return NULL;
    }
    if (wanted.plan && !wanted.with_profile && !wanted.plan->findings.len) {
        plan_free(wanted.plan);
        wanted.plan = NULL;
    }
    return vec_push(&module->arena, &module->variants, wanted);
}

void visit_end(struct visit *visit)
{
    struct module *module = visit->module;
    close(visit->fd);
    if (!visit->binary.file)
        return;
    if (!module->origin && (visit->binary.debug || visit->binary.shared_debug))
        module->origin = origin_of(&module->arena, visit);
    binary_release(&visit->binary);
    bool needed = module->loader;
    vec_each(variant, &module->variants)
        needed |= variant->plan != NULL;
    if (needed) {
        elf_file_rest(module->file);
    } else {
        elf_file_free(module->file);
        module->file = NULL;
    }
}
