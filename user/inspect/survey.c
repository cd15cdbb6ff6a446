/*
 * The files are taken in order, the program first, because each one's plan depends on what those
 * before it left to be found. So at a file that has no plan yet, the survey cannot skip ahead. It
 * asks, if no other survey is asking, and stops. Whoever drives it calls again when the answer has
 * come: at once after blocking for it, or from the event loop.
 */
#include "inspect/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "model/gap.h"

static struct plan_question question_for(const struct survey *survey, const struct mapping *mapping)
{
    return (struct plan_question){.path = mapping->path,
                                  .is_executable = mapping->is_executable,
                                  .has_runtime = survey->profile,
                                  .takes_fallback = survey->takes_fallback,
                                  .functions = survey->functions_wanted,
                                  .only_identifies = survey->only_identifies,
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

/* The list for a file with a runtime. One that cannot be probed is listed as missing by the first.
 */
static mapped_vec *home_of(struct survey *survey, const struct mapped_module *mapped)
{
    const struct identity *identity = &mapped->module->identity;
    bool has_sites = mapped->plan->sites.len;
    if (belongs_with(&survey->mapped, identity) && survey->profile == identity->profile)
        return &survey->mapped;
    vec_each(guest, &survey->guests)
        if (belongs_with(&guest->mapped, identity))
            return &guest->mapped;
    if (survey->profile && has_sites && survey_has_sites(survey))
        return &vec_push(&survey->arena, &survey->guests, {.profile = identity->profile})->mapped;
    if (!survey->profile || has_sites)
        survey->profile = identity->profile;
    return &survey->mapped;
}

/* For a module that has the answer, or else a refusal. */
static int add_module(struct survey *survey, struct module *module, const struct module_plan *known,
                      const struct mapping *mapping, struct error *error)
{
    if (!known) {
        *error = *module->refusal;
        return -1;
    }
    struct mapped_module mapped = {module, known->plan, *mapping};
    mapped.mapping.path = arena_strdup(&survey->arena, mapping->path);
    const struct profile *profile = module->identity.profile;
    survey->has_fallback |= profile && profile->fallback;
    if (survey->only_identifies && profile && (!profile->fallback || survey->takes_fallback))
        survey->profile = profile;
    survey->functions_wanted = known->functions_after;
    if (mapped.plan) {
        vec_push(&survey->arena, known->with_profile ? home_of(survey, &mapped) : &survey->mapped,
                 mapped);
        module->users++;
    }
    if (module->loader && !survey->loader.plan) {
        survey->loader = (struct mapped_module){module, module->loader, mapped.mapping};
        module->users++;
    }
    return 0;
}

/* A file that has no plan yet leaves the survey waiting: for its turn, or with `asked` set. */
static int add_file(struct survey *survey, int fd, const struct mapping *mapping, int root,
                    struct error *error)
{
    struct modules *modules = survey->modules;
    struct plan_question question = question_for(survey, mapping);
    struct module *module = modules_find(modules, fd, root, mapping->path, error);
    if (!module)
        return -1;
    const struct module_plan *known = module_plan(module, &question);
    if (known || module->refusal)
        return add_module(survey, module, known, mapping, error);
    if (!modules->inquiry) {
        if (modules_ask(modules, module, fd, root, &question, error) < 0)
            return -1;
        survey->asked = (struct mapped_module){.module = module, .mapping = *mapping};
        survey->asked.mapping.path = arena_strdup(&survey->arena, mapping->path);
        module->users++;
    }
    survey->waiting_since = monotonic_ns();
    return 0;
}

/* The survey keeps hold of the module, since a file that keeps changing would never be found again.
 */
static int add_asked(struct survey *survey, struct error *error)
{
    struct mapped_module asked = survey->asked;
    survey->asked = (struct mapped_module){0};
    survey->waiting_since = 0;
    asked.module->users--;
    struct plan_question question = question_for(survey, &asked.mapping);
    return add_module(survey, asked.module, module_plan(asked.module, &question), &asked.mapping,
                      error);
}

static bool awaits_answer(const struct survey *survey)
{
    const struct module *module = survey->asked.module;
    struct plan_question question = question_for(survey, &survey->asked.mapping);
    return module && !module->refusal && !module_plan(module, &question);
}

void survey_init(struct survey *survey, struct modules *modules)
{
    size_t count = modules->planner->functions.len;
    *survey =
        (struct survey){.modules = modules,
                        .functions_wanted = count ? UINT64_MAX >> (MAX_USER_FUNCTIONS - count) : 0};
}

void survey_release(struct survey *survey)
{
    vec_each(mapped, &survey->mapped)
        mapped->module->users--;
    vec_each(guest, &survey->guests)
        vec_each(mapped, &guest->mapped)
            mapped->module->users--;
    if (survey->loader.module)
        survey->loader.module->users--;
    if (survey->asked.module)
        survey->asked.module->users--;
    arena_release(&survey->arena);
}

void survey_take_guest(struct survey *survey, const struct guest *guest)
{
    survey->profile = guest->profile;
    survey->functions_wanted = 0;
    while (survey->mapped.len < guest->mapped.len) {
        struct mapped_module *mapped =
            vec_push(&survey->arena, &survey->mapped, guest->mapped.at[survey->mapped.len]);
        mapped->mapping.path = arena_strdup(&survey->arena, mapped->mapping.path);
        mapped->module->users++;
    }
}

bool survey_is_complete(const struct survey *survey)
{
    return survey->profile && !survey->functions_wanted;
}

/* A collector library counts as the runtime only once every file has had its chance. */
static bool start_again_with_fallback(struct survey *survey)
{
    if (survey->profile || !survey->has_fallback || survey->takes_fallback)
        return false;
    survey->takes_fallback = true;
    survey->seen.len = 0;
    return true;
}

static bool is_new(const struct survey *survey, const struct mapping *mapping)
{
    vec_each(seen, &survey->seen)
        if (mapping_same_file(seen, mapping))
            return false;
    return true;
}

/* V8 maps a part of its own code a second time, near its heap. The loader's is the larger. */
static bool is_second_view(const mapping_vec *mappings, const struct mapping *mapping)
{
    vec_each(other, mappings)
        if (other->has_code && mapping_same_file(other, mapping) &&
            other->end - other->start > mapping->end - mapping->start)
            return true;
    return false;
}

/* A failure of the parser says more than that some other file is no ELF file. */
static void skip(struct survey *survey, const struct error *problem)
{
    if (!*survey->skipped.what || (!survey->skipped.code && problem->code == PARSER_FAILED))
        survey->skipped = *problem;
}

static void add_mappings(struct survey *survey, const struct process *process,
                         const mapping_vec *mappings)
{
    /* A program may have moved all of its code. In the middle of an exec, no file has any yet. */
    bool runs = false;
    vec_each(mapping, mappings)
        runs |= mapping->has_code;
    int root = process_open_file(process, "root", O_PATH | O_DIRECTORY);
    vec_each(mapping, mappings) {
        if (survey->waiting_since || (survey->only_identifies && survey->profile))
            break;
        if (!(mapping->has_code || (mapping->is_executable && runs)) || !is_new(survey, mapping) ||
            is_second_view(mappings, mapping))
            continue;
        struct error problem;
        int fd = mapping_open(process, mapping, &problem);
        if (fd < 0 || add_file(survey, fd, mapping, root, &problem) < 0)
            skip(survey, &problem);
        file_close(&fd);
        if (!survey->waiting_since || survey->asked.module)
            vec_push(&survey->arena, &survey->seen, *mapping)->path = NULL;
    }
    file_close(&root);
}

/* Goes on from where the survey stopped, through the same mappings. */
static void go_on(struct survey *survey, const struct process *process, const mapping_vec *mappings)
{
    struct error problem;
    if (survey->asked.module && add_asked(survey, &problem) < 0)
        skip(survey, &problem);
    survey->waiting_since = 0;
    do
        add_mappings(survey, process, mappings);
    while (!survey->waiting_since && start_again_with_fallback(survey));
}

int survey_process(struct survey *survey, const struct process *process, uint64_t limit_ns,
                   struct error *error)
{
    if (awaits_answer(survey) && !modules_wait(survey->modules, limit_ns))
        return 0;
    if (file_check_spare(error, FEW_SPARE_DESCRIPTORS) < 0)
        return -1;
    struct arena scratch = {0};
    mapping_vec mappings = {0};
    int status = mappings_read_all(&scratch, process, &mappings, error);
    do
        go_on(survey, process, &mappings);
    while (survey->waiting_since && modules_wait(survey->modules, limit_ns));
    arena_release(&scratch);
    return status;
}

/* Returns the file's module. */
static const struct module *add_path(struct survey *survey, const char *path, bool is_executable,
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
    modules_wait(survey->modules, UINT64_MAX);
    int status = add_file(survey, fd, &mapping, root, error);
    modules_wait(survey->modules, UINT64_MAX);
    if (survey->asked.module)
        status = add_asked(survey, error);
    const struct module *module =
        status == 0 ? modules_find(survey->modules, fd, root, mapping.path, error) : NULL;
    file_close(&root);
    file_close(&fd);
    free(real);
    return module;
}

int survey_file(struct survey *survey, const char *path, struct error *error)
{
    const struct module *program = file_check_spare(error, FEW_SPARE_DESCRIPTORS) == 0
                                       ? add_path(survey, path, true, error)
                                       : NULL;
    if (!program)
        return -1;
    struct error problem;
    string_vec libraries = program->libraries;
    for (size_t i = 0; i < libraries.len; i++)
        if (!add_path(survey, libraries.at[i], false, &problem) && problem.code == PARSER_FAILED)
            skip(survey, &problem);
    return start_again_with_fallback(survey) ? survey_file(survey, path, error) : 0;
}

bool survey_has_sites(const struct survey *survey)
{
    vec_each(mapped, &survey->mapped)
        if (mapped->plan->sites.len)
            return true;
    return false;
}

static bool has_runtime_sites(const struct survey *survey)
{
    vec_each(mapped, &survey->mapped)
        if (mapped->plan->runtime && mapped->plan->sites.len)
            return true;
    return false;
}

const char *survey_runtimes(struct arena *arena, const struct survey *survey)
{
    const char *names = survey->profile ? survey->profile->name : NULL;
    vec_each(guest, &survey->guests)
        names = arena_printf(arena, "%s and %s", names, guest->profile->name);
    return names;
}

static bool is_needed(const struct survey *survey, const struct ruling *missing)
{
    vec_each(name, &missing->needed_with_thread)
        if (text_is_among(*name, &survey->threads))
            return true;
    return !missing->needed_with_thread.len;
}

void survey_read_threads(struct survey *survey, const struct process *process)
{
    struct arena scratch = {0};
    string_vec wanted = {0};
    vec_each(mapped, &survey->mapped)
        vec_each(ruling, &mapped->plan->rulings)
            vec_each(name, &ruling->needed_with_thread)
                if (!is_needed(survey, ruling))
                    vec_push(&scratch, &wanted, *name);
    string_vec names = wanted.len ? process_thread_names(&scratch, process) : wanted;
    vec_each(name, &wanted)
        if (text_is_among(*name, &names))
            vec_push(&survey->arena, &survey->threads, *name);
    arena_release(&scratch);
}

/* The files of one runtime share its rules, so a rule is missing only if none of them has it. */
static bool is_settled(const struct survey *survey, const struct mapped_module *own,
                       const struct ruling *missing)
{
    vec_each(other, &survey->mapped)
        vec_each(ruling, &other->plan->rulings)
            if (other != own && other->plan->runtime && own->plan->runtime &&
                other->plan->sites.len && text_equal(ruling->path, missing->path) &&
                (ruling->how || other < own))
                return true;
    return false;
}

/* Of a runtime's file that has no site, beside one that has. */
static struct ruling whole_file_missing(struct arena *arena, const struct survey *survey,
                                        const struct mapped_module *mapped)
{
    const struct plan *plan = mapped->plan;
    bool is_own =
        mapped->module->identity.is_part && mapped->module->identity.profile == survey->profile;
    return (struct ruling){
        .path = arena_printf(arena, "%s in %s", plan->runtime, text_basename(plan->file)),
        .reason = plan->rulings.len ? plan->rulings.at->reason : "no rule applies to it",
        .lacks = is_own ? LACKS_COLLECTIONS | LACKS_PAUSES : 0};
}

ruling_vec survey_rulings(struct arena *arena, const struct survey *survey)
{
    ruling_vec rulings = {0};
    vec_each(mapped, &survey->mapped) {
        if (mapped->plan->runtime && !mapped->plan->sites.len && has_runtime_sites(survey)) {
            vec_push(arena, &rulings, whole_file_missing(arena, survey, mapped));
            continue;
        }
        vec_each(ruling, &mapped->plan->rulings)
            if (ruling->how || (is_needed(survey, ruling) && !is_settled(survey, mapped, ruling)))
                vec_push(arena, &rulings, *ruling);
    }
    const string_vec *functions = &survey->modules->planner->functions;
    const char *reason = survey->skipped.code == PARSER_FAILED
                             ? error_text(arena, &survey->skipped)
                             : "no symbol or inlined function has this name; if the program is "
                               "stripped, install its debug symbols or give --debug-dir";
    for (size_t i = 0; i < functions->len; i++)
        if (survey->functions_wanted >> i & 1)
            vec_push(arena, &rulings, {.path = functions->at[i], .reason = reason});
    return rulings;
}

int survey_explain(const struct survey *survey, struct error *error)
{
    struct arena scratch = {0};
    ruling_vec rulings = survey_rulings(&scratch, survey);
    if (*survey->skipped.what && !survey->mapped.len &&
        (survey->skipped.code || !survey->loader.plan)) {
        *error = survey->skipped;
    } else if (rulings.len) {
        error_set(error, 0, "%s%scannot probe %s", survey->profile ? survey->profile->name : "",
                  survey->profile ? " was recognised, but " : "", rulings.at->path);
        error->code = ENODATA;
        error_advise(error, "%s", rulings.at->reason);
    } else {
        error_set(error, 0, "no known runtime: looked for %s in the program and its libraries",
                  catalog_names(&scratch, survey->modules->planner->catalog));
        error_advise(
            error,
            "time any function with --phase SYMBOL, or describe the runtime with --profile FILE");
    }
    arena_release(&scratch);
    return -1;
}
