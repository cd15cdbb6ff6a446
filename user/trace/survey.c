#include "trace/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "binary/elf/needed.h"

static const struct variant *choose_plan(struct survey *survey, struct visit *visit)
{
    const struct profile *profile = visit->module->profile;
    bool is_runtime = profile && !survey->profile && (!profile->fallback || survey->takes_fallback);
    survey->has_fallback |= profile && profile->fallback;
    return visit_plan(survey->modules, visit, is_runtime, survey->functions_wanted);
}

/* Takes over the descriptor. */
static int add_file(struct survey *survey, int fd, const struct mapping *mapping, int root,
                    struct error *error)
{
    struct visit visit = {
        .fd = fd,
        .mapping = mapping,
        .search = {.root = root, .directories = survey->modules->planner->debug_directories},
        .error = error};
    const struct variant *variant =
        visit_begin(survey->modules, &visit) == 0 ? choose_plan(survey, &visit) : NULL;
    if (variant) {
        struct use use = {visit.module, variant->plan, *mapping};
        use.mapping.path = arena_strdup(&survey->arena, mapping->path);
        if (variant->with_profile)
            survey->profile = visit.module->profile;
        survey->functions_wanted = variant->wanted_after;
        visit.module->last_seen = monotonic_ns();
        if (use.plan) {
            vec_push(&survey->arena, &survey->uses, use);
            visit.module->users++;
        }
        if (visit.module->loader && !survey->loader.plan) {
            survey->loader = (struct use){visit.module, visit.module->loader, use.mapping};
            visit.module->users++;
        }
    }
    visit_end(&visit);
    return variant ? 0 : -1;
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
    vec_each(use, &survey->uses)
        use->module->users--;
    if (survey->loader.module)
        survey->loader.module->users--;
    arena_release(&survey->arena);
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

static bool is_new(struct survey *survey, const struct mapping *mapping)
{
    vec_each(seen, &survey->seen)
        if (mapping_same_file(seen, mapping))
            return false;
    vec_push(&survey->arena, &survey->seen, *mapping)->path = NULL;
    return true;
}

int survey_process(struct survey *survey, const struct process *process, struct error *error)
{
    struct arena scratch = {0};
    mapping_vec mappings = {0};
    int status = mappings_read_all(&scratch, process, &mappings, error);
    /* A program may have moved all of its code. In the middle of an exec, no file has any yet. */
    bool runs = false;
    vec_each(mapping, &mappings)
        runs |= mapping->has_code;
    int root = process_open_file(process, "root", O_PATH | O_DIRECTORY);
    vec_each(mapping, &mappings) {
        if (!(mapping->has_code || (mapping->is_executable && runs)) ||
            survey_is_complete(survey) || !is_new(survey, mapping))
            continue;
        struct error problem;
        int fd = mapping_open(process, mapping, &problem);
        if ((fd < 0 || add_file(survey, fd, mapping, root, &problem) < 0) && !*survey->skipped.what)
            survey->skipped = problem;
    }
    file_close(&root);
    arena_release(&scratch);
    return status == 0 && start_again_with_fallback(survey) ? survey_process(survey, process, error)
                                                            : status;
}

static int add_path(struct survey *survey, const char *path, bool is_executable, string_vec *needed,
                    struct error *error)
{
    int fd = file_open_regular(AT_FDCWD, path);
    if (fd < 0) {
        error_set(error, -fd, "cannot read %s", path);
        return advise(error, "name the runtime's executable or shared library, or use -p PID");
    }
    char *real = realpath(path, NULL);
    struct mapping mapping = {.path = real ?: path, .is_executable = is_executable};
    struct elf_file *file =
        needed ? elf_file_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), mapping.path, error) : NULL;
    if (file)
        *needed = needed_libraries(&survey->arena, file);
    elf_file_free(file);
    int root = open("/", O_PATH | O_CLOEXEC);
    int status = add_file(survey, fd, &mapping, root, error);
    file_close(&root);
    free(real);
    return status;
}

int survey_file(struct survey *survey, const char *path, struct error *error)
{
    string_vec needed = {0};
    if (add_path(survey, path, true, &needed, error) < 0)
        return -1;
    struct error ignored;
    for (size_t i = 0; i < needed.len && !survey_is_complete(survey); i++)
        add_path(survey, needed.at[i], false, NULL, &ignored);
    return start_again_with_fallback(survey) ? survey_file(survey, path, error) : 0;
}

bool survey_has_sites(const struct survey *survey)
{
    vec_each(use, &survey->uses)
        if (use->plan->sites.len)
            return true;
    return false;
}

finding_vec survey_findings(struct arena *arena, const struct survey *survey)
{
    finding_vec findings = {0};
    vec_each(use, &survey->uses)
        vec_each(finding, &use->plan->findings)
            vec_push(arena, &findings, *finding);
    const string_vec *functions = &survey->modules->planner->functions;
    for (size_t i = 0; i < functions->len; i++)
        if (survey->functions_wanted >> i & 1)
            vec_push(arena, &findings,
                     {.path = functions->at[i],
                      .reason = "no symbol or inlined function has this name; if the program is "
                                "stripped, install its debug symbols or give --debug-dir"});
    return findings;
}

int survey_explain(const struct survey *survey, struct error *error)
{
    struct arena scratch = {0};
    finding_vec findings = survey_findings(&scratch, survey);
    if (*survey->skipped.what && !survey->uses.len &&
        (survey->skipped.code || !survey->loader.plan)) {
        *error = survey->skipped;
    } else if (findings.len) {
        error_set(error, 0, "%s%scannot probe %s", survey->profile ? survey->profile->name : "",
                  survey->profile ? " was recognised, but " : "", findings.at->path);
        error->code = ENODATA;
        error_advise(error, "%s", findings.at->reason);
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
