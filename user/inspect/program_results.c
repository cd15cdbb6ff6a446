/* What became of each rule in a program's files, and what to say if none can be probed. */
#include <errno.h>

#include "base/text.h"
#include "inspect/program.h"
#include "model/gap.h"

static bool has_runtime_sites(const struct program *program)
{
    vec_each(mapped, &program->mapped)
        if (mapped->plan->runtime && mapped->plan->sites.len)
            return true;
    return false;
}

const char *program_runtimes(struct arena *arena, const struct program *program)
{
    const char *names = program->profile ? program->profile->name : NULL;
    vec_each(guest, &program->guests)
        names = arena_printf(arena, "%s and %s", names, guest->profile->name);
    return names;
}

static bool is_needed(const struct program *program, const struct rule_result *missing)
{
    vec_each(name, &missing->needed_with_thread)
        if (text_is_among(*name, &program->threads))
            return true;
    return !missing->needed_with_thread.len;
}

void program_read_threads(struct program *program, const struct process *process)
{
    struct arena scratch = {0};
    string_vec wanted = {0};
    vec_each(mapped, &program->mapped)
        vec_each(result, &mapped->plan->results)
            vec_each(name, &result->needed_with_thread)
                if (!is_needed(program, result))
                    vec_push(&scratch, &wanted, *name);
    string_vec names = wanted.len ? process_thread_names(&scratch, process) : wanted;
    vec_each(name, &wanted)
        if (text_is_among(*name, &names))
            vec_push(&program->arena, &program->threads, *name);
    arena_release(&scratch);
}

/* The files of one runtime share its rules, so a rule is missing only if none of them has it. */
static bool is_reported_elsewhere(const struct program *program, const struct mapped_module *own,
                                  const struct rule_result *missing)
{
    vec_each(other, &program->mapped)
        vec_each(result, &other->plan->results)
            if (other != own && other->plan->runtime && own->plan->runtime &&
                other->plan->sites.len && text_equal(result->path, missing->path) &&
                (result->how || other < own))
                return true;
    return false;
}

/* The one result for a runtime's file that has no sites, when another file has some. */
static struct rule_result whole_file_missing(struct arena *arena, const struct program *program,
                                             const struct mapped_module *mapped)
{
    const struct plan *plan = mapped->plan;
    bool is_own =
        mapped->module->identity.is_part && mapped->module->identity.profile == program->profile;
    return (struct rule_result){
        .path = arena_printf(arena, "%s in %s", plan->runtime, text_basename(plan->file)),
        .reason = plan->results.len ? plan->results.at->reason : "no rule applies to it",
        .lacks = is_own ? LACKS_COLLECTIONS | LACKS_PAUSES : 0};
}

result_vec program_results(struct arena *arena, const struct program *program)
{
    result_vec results = {0};
    vec_each(mapped, &program->mapped) {
        if (mapped->plan->runtime && !mapped->plan->sites.len && has_runtime_sites(program)) {
            vec_push(arena, &results, whole_file_missing(arena, program, mapped));
            continue;
        }
        vec_each(result, &mapped->plan->results)
            if (result->how ||
                (is_needed(program, result) && !is_reported_elsewhere(program, mapped, result)))
                vec_push(arena, &results, *result);
    }
    const string_vec *functions = &program->modules->planner->functions;
    const char *reason = program->skipped.code == PARSER_FAILED
                             ? error_text(arena, &program->skipped)
                             : "no symbol or inlined function has this name; if the program is "
                               "stripped, install its debug symbols or give --debug-dir";
    for (size_t i = 0; i < functions->len; i++)
        if (program->functions_wanted >> i & 1)
            vec_push(arena, &results, {.path = functions->at[i], .reason = reason});
    return results;
}

int program_explain(const struct program *program, struct error *error)
{
    struct arena scratch = {0};
    result_vec results = program_results(&scratch, program);
    if (*program->skipped.what && !program->mapped.len &&
        (program->skipped.code || !program->loader.plan)) {
        *error = program->skipped;
    } else if (results.len) {
        error_set(error, 0, "%s%scannot probe %s", program->profile ? program->profile->name : "",
                  program->profile ? " was recognised, but " : "", results.at->path);
        error->code = ENODATA;
        error_advise(error, "%s", results.at->reason);
    } else {
        error_set(error, 0, "no known runtime: looked for %s in the program and its libraries",
                  catalog_names(&scratch, program->modules->planner->catalog));
        error_advise(
            error,
            "time any function with --phase SYMBOL, or describe the runtime with --profile FILE");
    }
    arena_release(&scratch);
    return -1;
}
