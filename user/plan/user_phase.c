#include "plan/user_phase.h"

#include <errno.h>

#include "plan/alternative.h"
#include "plan/steps.h"

/* A profile numbers its rules from 1. The user's functions take two numbers each from here. */
#define FIRST_USER_RULE 0x8000

/*
 * Sets the finding's `how` if the function has inlined copies, or its `reason` if they cannot be
 * timed.
 */
static void draft_inlined_copies(struct draft *draft, const struct rule *rule, const char *name,
                                 uint16_t number, struct finding *finding)
{
    struct binary *binary = draft->binary;
    struct cutting cutting = {
        .draft = draft, .lone = true, .model = {.rule = number, .tier = GCT_TIER_PHASES}};
    const struct step *step = vec_push(&binary->arena, &cutting.steps, {.rule = rule});
    u64_vec copies = inlines_copies(&binary->arena, binary, name);
    vec_each(copy, &copies) {
        struct error error;
        struct code *host = elf_file_segment(binary->file, *copy) && *copy
                                ? code_around(binary, *copy, &error)
                                : NULL;
        if (host && steps_cut(&cutting, host, &error) < 0)
            finding->reason =
                arena_printf(&binary->arena, "an inlined copy is left out: %s", error.what);
    }
    if (step->probes)
        finding->how = finding->how
                           ? arena_printf(&binary->arena, "%s, and %s", finding->how, step->how)
                           : step->how;
    else if (copies.len && !finding->reason)
        finding->reason = step->swallowed
                              ? "an inlined copy shares a loop with other work, and is left out"
                              : "an inlined copy has no loop and no call, and is too small to time";
}

bool user_phase_draft(struct draft *draft, const char *name, size_t index)
{
    struct binary *binary = draft->binary;
    struct alternative alternative = {.begin = {.type = LOCATE_FUNCTION, .names = {&name, 1, 1}}};
    /* A task, such as a goroutine, can go on on another thread. */
    symbol_vec symbols = symbols_find(&binary->arena, binary_symbols(binary), name);
    if (symbols.len &&
        binary_traits_at(binary, symbols.at->address)->convention->task != GCT_REG_NONE)
        operand_parse("task", &alternative.key);
    struct rule rule = {.type = RULE_PHASE, .name = name, .find = {&alternative, 1, 1}};
    uint16_t number = (uint16_t)(FIRST_USER_RULE + 2 * index);
    struct attempt attempt = {.rule = &rule,
                              .parent = &(code_vec){0},
                              .model = {.rule = number, .tier = GCT_TIER_PHASES}};
    struct error error;
    size_t before = draft->ops.len;
    bool found = alternative_draft(draft, &alternative, &attempt, &error) == 0;

    struct finding finding = {
        .path = name, .how = attempt.how, .reason = attempt.caveat, .tier = GCT_TIER_PHASES};
    if (!found && error.code != ENOENT)
        finding.reason = error.what;
    else if (!found || inlines_may_exist(binary, attempt.functions.at[0]->entry->insn.address))
        draft_inlined_copies(draft, &rule, name, number + 1, &finding);
    if (!finding.how && !finding.reason)
        return false;
    finding.probes = draft_count_sites(draft, before);
    draft_report(draft, finding);
    return true;
}
