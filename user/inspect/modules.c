#include "inspect/modules.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/units.h"
#include "inspect/advice.h"
#include "inspect/libraries.h"

#define MODULE_LIFE_NS (60 * NS_PER_S)
/* Use does not extend a refusal's life: the cause may have been a busy machine, not the file. */
#define REFUSAL_LIFE_NS (600 * NS_PER_S)

struct inquiry {
    struct arena arena;
    struct module *module;
    struct plan_question question;
    int root;
    uint64_t began;
};

static void module_free(struct module *module)
{
    vec_each(known, &module->plans)
        plan_free(known->plan);
    plan_free(module->loader);
    file_close(&module->fd);
    arena_release(&module->trail.arena);
    arena_release(&module->arena);
}

static void end_inquiry(struct modules *modules)
{
    struct inquiry *inquiry = modules->inquiry;
    struct module *module = inquiry->module;
    bool has_plans = module->loader;
    vec_each(known, &module->plans)
        has_plans |= known->plan != NULL;
    if (!has_plans)
        file_close(&module->fd);
    module->users--;
    file_close(&inquiry->root);
    arena_release(&inquiry->arena);
    modules->inquiry = NULL;
}

int modules_init(struct modules *modules, const struct planner *planner, struct error *error)
{
    *modules = (struct modules){.planner = planner, .inspector = inspector_new(planner, error)};
    return modules->inspector ? 0 : -1;
}

void modules_release(struct modules *modules)
{
    inspector_free(modules->inspector);
    if (modules->inquiry)
        end_inquiry(modules);
    vec_each(module, &modules->known)
        module_free(*module);
    arena_release(&modules->arena);
}

static void renew(struct module *module, uint64_t now)
{
    if (!module->refusal)
        module->expires = now + MODULE_LIFE_NS;
}

void modules_expire(struct modules *modules, uint64_t now)
{
    size_t kept = 0;
    vec_each(module, &modules->known) {
        if ((*module)->users)
            renew(*module, now);
        if ((*module)->users || (*module)->expires >= now)
            modules->known.at[kept++] = *module;
        else
            module_free(*module);
    }
    modules->known.len = kept;
}

/* Prefixes the text with the mount id and inode of the target's root, to tell roots apart. */
static const char *key_in_root(struct arena *arena, int root, const char *text)
{
    struct statx status = {0};
    statx(root, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status);
    return arena_printf(arena, "%llu %llu %s", status.stx_mnt_id, status.stx_ino, text);
}

/* A debug file may have been installed since the plans were made, or exist only in this root. */
static bool is_reusable(const struct modules *modules, const struct module *module, int root,
                        const char *path)
{
    struct arena scratch = {0};
    bool trusted = !module->origin || text_equal(module->origin, key_in_root(&scratch, root, path));
    arena_release(&scratch);
    struct debug_search search = {.root = root, .directories = modules->planner->debug_directories};
    return trusted && debug_trail_holds(&module->trail, &search);
}

struct module *modules_find(struct modules *modules, int fd, int root, const char *path,
                            struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) < 0) {
        error_set(error, errno, "cannot examine %s", path);
        return NULL;
    }
    vec_each(known, &modules->known) {
        if (file_is_unchanged(&(*known)->status, &status) &&
            is_reusable(modules, *known, root, path)) {
            renew(*known, monotonic_ns());
            return *known;
        }
    }
    struct module *module = arena_new_owner(struct module, .status = status, .fd = -1);
    if (layout_read(&module->arena, fd, path, &module->parts, error) < 0) {
        module_free(module);
        return NULL;
    }
    renew(module, monotonic_ns());
    return *vec_push(&modules->arena, &modules->known, module);
}

const struct module_plan *module_plan(const struct module *module,
                                      const struct plan_question *question)
{
    static const struct module_plan nothing = {0};
    bool with_profile = question_takes(question, module->identity.profile);
    if (module->may_fit && question_may_fit(question))
        return NULL;
    vec_each(known, &module->plans)
        if (known->with_profile == with_profile && known->functions_before == question->functions)
            return known;
    return module->is_identified && !with_profile && !question->functions ? &nothing : NULL;
}

int modules_ask(struct modules *modules, struct module *module, int fd, int root,
                const struct plan_question *question, struct error *error)
{
    if (module->fd < 0 && (module->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return fail_errno(error, errno, "cannot examine %s", question->path);
    struct inquiry *inquiry = modules->inquiry =
        arena_new_owner(struct inquiry, .module = module, .question = *question,
                        .root = fcntl(root, F_DUPFD_CLOEXEC, 0), .began = monotonic_ns());
    module->users++;
    inquiry->question.path = arena_strdup(&inquiry->arena, question->path);
    inquiry->question.is_identified = module->is_identified;
    inquiry->question.is_loader = module->loader;
    inquiry->question.identity = module->identity;
    const char *user = arena_printf(&inquiry->arena, "%u", module->status.st_uid);
    struct inspected file = {module->fd, &module->parts, inquiry->root, &module->trail,
                             key_in_root(&inquiry->arena, root, user)};
    if (inspector_ask(modules->inspector, &file, &inquiry->question, error) == 0)
        return 0;
    end_inquiry(modules);
    return -1;
}

static void refuse(struct modules *modules, struct module *module, const struct error *error)
{
    module->refusal = arena_new(&module->arena, struct error);
    *module->refusal = *error;
    module->expires = monotonic_ns() + REFUSAL_LIFE_NS;
    if (error->code && modules->on_parser_failure)
        modules->on_parser_failure(modules->context, error);
}

/* Takes the plans out of the answer. */
static void store_answer(struct module *module, const struct plan_question *question,
                         struct inspection *answer, bool has_named_runtime)
{
    if (!module->is_identified || module->may_fit) {
        module->identity = answer->identity;
        module->may_fit =
            has_named_runtime && !answer->identity.profile && !question_may_fit(question);
    }
    if (!module->is_identified) {
        module->is_identified = true;
        module->loader = answer->loader;
        answer->loader = NULL;
    }
    vec_push(&module->arena, &module->plans,
             {question_takes(question, module->identity.profile), question->functions,
              answer->functions_left, answer->plan});
    answer->plan = NULL;
    if (question->lists_libraries)
        module->libraries =
            libraries_find(&module->arena, question->path, answer->run_path, &answer->libraries);
}

int modules_fd(const struct modules *modules)
{
    return inspector_fd(modules->inspector);
}

void modules_poll(struct modules *modules)
{
    struct inquiry *inquiry = modules->inquiry;
    struct inspection answer = {0};
    bool saw_debug_file;
    if (!inquiry) {
        modules_rest(modules); /* an idle child has died, or speaks unasked */
        return;
    }
    if (!inspector_poll(modules->inspector, &answer, &saw_debug_file))
        return;
    struct module *module = inquiry->module;
    if (saw_debug_file && !module->origin)
        module->origin = key_in_root(&module->arena, inquiry->root, inquiry->question.path);
    if (answer.plan)
        advice_complete(answer.plan, answer.identity.profile, inquiry->root);
    if (*answer.refusal.what)
        refuse(modules, module, &answer.refusal);
    else
        store_answer(module, &inquiry->question, &answer, modules->planner->catalog->forced);
    inspection_release(&answer);
    end_inquiry(modules);
}

bool modules_wait(struct modules *modules, uint64_t limit_ns)
{
    /* Without a limit, even Ctrl-C must end the wait. */
    while (modules->inquiry && monotonic_ns() - modules->inquiry->began < limit_ns &&
           !(limit_ns == UINT64_MAX ? stop_is_requested() : stop_is_overdue(STOP_WORK_NS))) {
        inspector_wait(modules->inspector);
        modules_poll(modules);
    }
    return !modules->inquiry;
}

void modules_rest(struct modules *modules)
{
    if (!modules->inquiry)
        inspector_rest(modules->inspector);
}
