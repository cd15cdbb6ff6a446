/*
 * A scan takes the files in order, the executable first, because each one's plan depends on what
 * those before it left to be found. So it cannot skip a file that has no plan yet. It asks the
 * sandbox, unless another scan is asking, and stops. The caller resumes the scan when the answer
 * has come: at once after blocking for it, or from the event loop.
 */
#include "inspect/program.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/units.h"

static struct plan_question question_for(const struct program *program,
                                         const struct mapping *mapping)
{
    return (struct plan_question){.path = mapping->path,
                                  .is_executable = mapping->is_executable,
                                  .has_runtime = program->profile,
                                  .takes_fallback = program->takes_fallback,
                                  .functions = program->functions_wanted,
                                  .only_identifies = program->only_identifies,
                                  .lists_libraries = mapping->is_executable && !mapping->end};
}

/* Two files are one runtime if at most one of them is more than a part. */
static bool belongs_with(const mapped_vec *files, const struct identity *identity)
{
    bool has_profile = false, has_whole = false;
    vec_each(file, files) {
        const struct identity *other = &file->module->identity;
        bool same = file->plan->runtime && other->profile == identity->profile;
        has_profile |= same;
        has_whole |= same && !other->is_part;
    }
    return has_profile && (identity->is_part || !has_whole);
}

/* The list that a runtime's file joins. A further runtime without sites is listed as missing. */
static mapped_vec *list_for(struct program *program, const struct mapped_module *mapped)
{
    const struct identity *identity = &mapped->module->identity;
    bool has_sites = mapped->plan->sites.len;
    if (belongs_with(&program->mapped, identity) && program->profile == identity->profile)
        return &program->mapped;
    vec_each(guest, &program->guests)
        if (belongs_with(&guest->mapped, identity))
            return &guest->mapped;
    if (program->profile && has_sites && program_has_sites(program))
        return &vec_push(&program->arena, &program->guests, {.profile = identity->profile})->mapped;
    if (!program->profile || has_sites)
        program->profile = identity->profile;
    return &program->mapped;
}

/* `known` is the module's answer. If that is NULL, the module must have a refusal. */
static int add_module(struct program *program, struct module *module,
                      const struct module_plan *known, const struct mapping *mapping,
                      struct error *error)
{
    if (!known) {
        *error = *module->refusal;
        return -1;
    }
    struct mapped_module mapped = {module, known->plan, *mapping};
    mapped.mapping.path = arena_strdup(&program->arena, mapping->path);
    const struct profile *profile = module->identity.profile;
    program->has_fallback |= profile && profile->fallback;
    if (program->only_identifies && profile && (!profile->fallback || program->takes_fallback))
        program->profile = profile;
    program->functions_wanted = known->functions_after;
    if (mapped.plan) {
        vec_push(&program->arena,
                 known->with_profile ? list_for(program, &mapped) : &program->mapped, mapped);
        module->users++;
    }
    if (module->loader && !program->loader.plan) {
        program->loader = (struct mapped_module){module, module->loader, mapped.mapping};
        module->users++;
    }
    return 0;
}

/* A file without a plan yet sets waiting_since, and also `asked` if the sandbox was free to ask. */
static int add_file(struct program *program, int fd, const struct mapping *mapping, int root,
                    struct error *error)
{
    struct modules *modules = program->modules;
    struct plan_question question = question_for(program, mapping);
    struct module *module = modules_find(modules, fd, root, mapping->path, error);
    if (!module)
        return -1;
    const struct module_plan *known = module_plan(module, &question);
    if (known || module->refusal)
        return add_module(program, module, known, mapping, error);
    if (!modules->inquiry) {
        if (modules_ask(modules, module, fd, root, &question, error) < 0)
            return -1;
        program->asked = (struct mapped_module){.module = module, .mapping = *mapping};
        program->asked.mapping.path = arena_strdup(&program->arena, mapping->path);
        module->users++;
    }
    program->waiting_since = monotonic_ns();
    return 0;
}

/* Uses the module kept in `asked`: a new lookup would never match a file that keeps changing. */
static int add_asked(struct program *program, struct error *error)
{
    struct mapped_module asked = program->asked;
    program->asked = (struct mapped_module){0};
    program->waiting_since = 0;
    asked.module->users--;
    struct plan_question question = question_for(program, &asked.mapping);
    return add_module(program, asked.module, module_plan(asked.module, &question), &asked.mapping,
                      error);
}

static bool awaits_answer(const struct program *program)
{
    const struct module *module = program->asked.module;
    struct plan_question question = question_for(program, &program->asked.mapping);
    return module && !module->refusal && !module_plan(module, &question);
}

void program_init(struct program *program, struct modules *modules)
{
    size_t count = modules->planner->functions.len;
    *program = (struct program){.modules = modules,
                                .functions_wanted =
                                    count ? UINT64_MAX >> (MAX_USER_FUNCTIONS - count) : 0};
}

void program_release(struct program *program)
{
    vec_each(mapped, &program->mapped)
        mapped->module->users--;
    vec_each(guest, &program->guests)
        vec_each(mapped, &guest->mapped)
            mapped->module->users--;
    if (program->loader.module)
        program->loader.module->users--;
    if (program->asked.module)
        program->asked.module->users--;
    arena_release(&program->arena);
}

void program_take_guest(struct program *program, const struct guest *guest)
{
    program->profile = guest->profile;
    program->functions_wanted = 0;
    while (program->mapped.len < guest->mapped.len) {
        struct mapped_module *mapped =
            vec_push(&program->arena, &program->mapped, guest->mapped.at[program->mapped.len]);
        mapped->mapping.path = arena_strdup(&program->arena, mapped->mapping.path);
        mapped->module->users++;
    }
}

bool program_is_complete(const struct program *program)
{
    return program->profile && !program->functions_wanted;
}

/* A collector library counts as the runtime only if a full scan has found no other runtime. */
static bool start_again_with_fallback(struct program *program)
{
    if (program->profile || !program->has_fallback || program->takes_fallback)
        return false;
    program->takes_fallback = true;
    program->seen.len = 0;
    return true;
}

static bool is_new(const struct program *program, const struct mapping *mapping)
{
    vec_each(seen, &program->seen)
        if (mapping_same_file(seen, mapping))
            return false;
    return true;
}

/* V8 maps a part of its code again, near its heap. The loader's mapping is the larger one. */
static bool is_second_view(const mapping_vec *mappings, const struct mapping *mapping)
{
    vec_each(other, mappings)
        if (other->has_code && mapping_same_file(other, mapping) &&
            other->end - other->start > mapping->end - mapping->start)
            return true;
    return false;
}

/* Keeps the first problem, except that a parser failure replaces one like "not an ELF file". */
static void skip(struct program *program, const struct error *problem)
{
    if (!*program->skipped.what || (!program->skipped.code && problem->code == PARSER_FAILED))
        program->skipped = *problem;
}

static void add_mappings(struct program *program, const struct process *process,
                         const mapping_vec *mappings)
{
    /* The executable counts even if its code was moved, but not mid-exec, when no file has any. */
    bool runs = false;
    vec_each(mapping, mappings)
        runs |= mapping->has_code;
    int root = process_open_file(process, "root", O_PATH | O_DIRECTORY);
    vec_each(mapping, mappings) {
        if (program->waiting_since || (program->only_identifies && program->profile))
            break;
        if (!(mapping->has_code || (mapping->is_executable && runs)) || !is_new(program, mapping) ||
            is_second_view(mappings, mapping))
            continue;
        struct error problem;
        int fd = mapping_open(process, mapping, &problem);
        if (fd < 0 || add_file(program, fd, mapping, root, &problem) < 0)
            skip(program, &problem);
        file_close(&fd);
        if (!program->waiting_since || program->asked.module)
            vec_push(&program->arena, &program->seen, *mapping)->path = NULL;
    }
    file_close(&root);
}

/* Resumes the scan at the file where it stopped to wait. */
static void resume_scan(struct program *program, const struct process *process,
                        const mapping_vec *mappings)
{
    struct error problem;
    if (program->asked.module && add_asked(program, &problem) < 0)
        skip(program, &problem);
    program->waiting_since = 0;
    do
        add_mappings(program, process, mappings);
    while (!program->waiting_since && start_again_with_fallback(program));
}

int program_scan(struct program *program, const struct process *process, uint64_t limit_ns,
                 struct error *error)
{
    if (awaits_answer(program) && !modules_wait(program->modules, limit_ns))
        return 0;
    if (file_check_spare(error, FEW_SPARE_DESCRIPTORS) < 0)
        return -1;
    struct arena scratch = {0};
    mapping_vec mappings = {0};
    int status = mappings_read_all(&scratch, process, &mappings, error);
    do
        resume_scan(program, process, &mappings);
    while (program->waiting_since && modules_wait(program->modules, limit_ns));
    arena_release(&scratch);
    return status;
}

/* Returns the file's module. */
static const struct module *add_path(struct program *program, const char *path, bool is_executable,
                                     struct error *error)
{
    int fd = file_open_regular(AT_FDCWD, path);
    if (fd < 0) {
        error_set(error, -fd, "cannot read %s", path);
        error_advise(error, "name the runtime's executable or shared library, or use -p PID");
        return NULL;
    }
    char *real = realpath(path, NULL);
    struct mapping mapping = {.path = real ?: path, .is_executable = is_executable};
    int root = open("/", O_PATH | O_CLOEXEC);
    modules_wait(program->modules, UINT64_MAX);
    int status = add_file(program, fd, &mapping, root, error);
    modules_wait(program->modules, UINT64_MAX);
    if (program->asked.module)
        status = add_asked(program, error);
    const struct module *module =
        status == 0 ? modules_find(program->modules, fd, root, mapping.path, error) : NULL;
    file_close(&root);
    file_close(&fd);
    free(real);
    return module;
}

int program_scan_file(struct program *program, const char *path, struct error *error)
{
    const struct module *executable = file_check_spare(error, FEW_SPARE_DESCRIPTORS) == 0
                                          ? add_path(program, path, true, error)
                                          : NULL;
    if (!executable)
        return -1;
    struct error problem;
    string_vec libraries = executable->libraries;
    for (size_t i = 0; i < libraries.len; i++)
        if (!add_path(program, libraries.at[i], false, &problem) && problem.code == PARSER_FAILED)
            skip(program, &problem);
    return start_again_with_fallback(program) ? program_scan_file(program, path, error) : 0;
}

bool program_has_sites(const struct program *program)
{
    vec_each(mapped, &program->mapped)
        if (mapped->plan->sites.len)
            return true;
    return false;
}
