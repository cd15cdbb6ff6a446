#include "plan/planner/planner.h"

#include <fnmatch.h>

#include "base/text.h"
#include "binary/flow/references.h"
#include "plan/place/points.h"
#include "plan/planner/rules.h"
#include "plan/planner/runtime_data.h"
#include "plan/planner/user_phase.h"

/* Debug files are not consulted: this runs on every file that a process maps. */
static bool matches(const struct detector *detector, struct binary *binary, bool is_executable)
{
    GElf_Shdr header;
    if (detector->file && fnmatch(detector->file, text_basename(binary->file->path), 0) != 0)
        return false;
    if (detector->symbol)
        return symbols_find(&binary->arena, &binary->symbols, detector->symbol).len;
    if (detector->section)
        return elf_file_section(binary->file, detector->section, &header);
    /* To search every library for every string would take too long. */
    return (is_executable || detector->file) &&
           references_strings(&binary->arena, binary->file, detector->string).len;
}

static const struct profile *first_match(const struct catalog *catalog, struct binary *binary,
                                         bool is_executable, bool as_part)
{
    vec_each(profile, &catalog->profiles)
        vec_each(detector, as_part ? &(*profile)->parts : &(*profile)->detect)
            if (matches(detector, binary, is_executable))
                return *profile;
    return NULL;
}

static bool has_sites(struct binary *binary, const struct profile *profile)
{
    struct draft draft = {.binary = binary, .plan = plan_new(binary->file->path)};
    rules_draft_profile(&draft, profile);
    plan_free(draft.plan);
    return draft.ops.len;
}

struct identity planner_detect(const struct planner *planner, struct binary *binary,
                               bool is_executable)
{
    const struct catalog *catalog = planner->catalog;
    const struct profile *whole = is_executable ? NULL : first_match(catalog, binary, false, true);
    if (whole)
        return (struct identity){whole, true};
    const struct profile *profile = first_match(catalog, binary, is_executable, false);
    /* A stripped executable may have the names that identify it only in its debug file. */
    if (!profile && is_executable && binary->stripped) {
        binary_symbols(binary);
        profile = first_match(catalog, binary, true, false);
    }
    return (struct identity){profile, false};
}

const struct profile *planner_fit(const struct planner *planner, struct binary *binary)
{
    const struct profile *named = planner->catalog->forced ? *planner->catalog->profiles.at : NULL;
    return named && has_sites(binary, named) ? named : NULL;
}

static struct plan *finish(struct draft *draft, struct error *error)
{
    if (binary_check(draft->binary, error) == 0 && draft_finish(draft, error) == 0)
        return draft->plan;
    plan_free(draft->plan);
    return NULL;
}

struct plan *planner_plan(const struct planner *planner, struct binary *binary,
                          const struct profile *profile, uint64_t *wanted, struct error *error)
{
    struct draft draft = {
        .binary = binary, .plan = plan_new(binary->file->path), .modes = planner->modes};
    if (profile) {
        rules_draft_profile(&draft, profile);
        runtime_data_draft(&draft, profile);
    }
    const string_vec phases = {planner->functions.at, planner->phase_count, 0};
    struct located timed = user_phases_timed(&draft, &phases, *wanted);
    for (size_t i = 0; i < planner->functions.len; i++)
        if ((*wanted >> i & 1) &&
            (i < planner->phase_count
                 ? user_phase_draft(&draft, planner->functions.at[i], i, &timed)
                 : rules_draft_counter(&draft, planner->functions.at[i])))
            *wanted &= ~(1ULL << i);
    return finish(&draft, error);
}

/*
 * Probes the calls of _dl_debug_state, never the function. A debugger keeps a breakpoint there, and
 * on leaving puts back the byte that it found: our breakpoint, which by then nothing may handle.
 */
struct plan *planner_plan_loader(struct binary *binary)
{
    symbol_vec hooks = symbols_find(&binary->arena, &binary->symbols, "_dl_debug_state");
    struct error ignored;
    struct code *hook = hooks.len ? code_at(binary, hooks.at->address, &ignored) : NULL;
    struct located calls = {0};
    if (!hook || locate_callers(hook, &calls, &ignored) < 0 || !calls.spots.len)
        return NULL;
    struct draft draft = {.binary = binary, .plan = plan_new(binary->file->path)};
    vec_each(call, &calls.spots) {
        struct point point = point_at_call(call->node, (struct operands){0});
        if (point.insn->cost != PROBE_UNSAFE)
            draft_add(&draft, &point, (struct gct_op){.action = GCT_LOADER});
    }
    return finish(&draft, &ignored);
}
