#include "plan/planner/user_phase.h"

#include <errno.h>

#include "plan/planner/alternative.h"
#include "plan/steps/steps.h"

/* A profile numbers its rules from 1. The user's functions take two numbers each from here. */
#define FIRST_USER_RULE 0x8000

/* Sets the result's `how` if inlined copies are timed, and its `reason` if any is left out. */
static void draft_inlined_copies(struct draft *draft, const struct rule *rule, const char *name,
                                 uint16_t number, bool is_split, struct rule_result *result)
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
            result->reason =
                arena_printf(&binary->arena, "an inlined copy is left out: %s", error.what);
    }
    if (step->cut_short && !is_split)
        result->reason = "an inlined copy ends in a tail call, which is left out";
    if (step->probes)
        result->how = result->how
                          ? arena_printf(&binary->arena, "%s, and %s", result->how, step->how)
                          : step->how;
    else if (copies.len && !result->reason && !is_split)
        result->reason = step->in_shared_loop
                             ? "an inlined copy shares a loop with other work, and is left out"
                             : "an inlined copy has no loop and no call, and is too small to time";
}

static int draft_calls(struct draft *draft, const struct rule *rule, struct attempt *attempt,
                       struct error *error)
{
    struct binary *binary = draft->binary;
    struct alternative *alternative = rule->find.at;
    /* A task, such as a goroutine, can move to another thread, so its spans are keyed by task. */
    symbol_vec symbols = find_symbols(binary, rule->name);
    if (symbols.len &&
        binary_traits_at(binary, symbols.at->address)->convention()->task != GCT_REG_NONE)
        operand_parse("task", &alternative->key);
    attempt->rule = rule;
    attempt->times_inlined_copies = true;
    attempt->parent = arena_new(&binary->arena, code_vec);
    return alternative_draft(draft, alternative, attempt, error);
}

static struct rule rule_for(struct arena *arena, const char *name)
{
    struct rule rule = {.type = RULE_PHASE, .name = name};
    struct alternative *alternative = vec_push(arena, &rule.find, {.begin.type = LOCATE_FUNCTION});
    vec_push(arena, &alternative->begin.names, name);
    return rule;
}

struct located user_phases_timed(struct draft *draft, const string_vec *names, uint64_t wanted)
{
    struct arena *arena = &draft->binary->arena;
    struct located timed = {0};
    size_t before = draft->ops.len;
    for (size_t i = 0; names->len > 1 && i < names->len; i++) {
        struct rule rule = rule_for(arena, names->at[i]);
        struct attempt trial = {0};
        struct error ignored;
        if ((wanted >> i & 1) && draft_calls(draft, &rule, &trial, &ignored) == 0)
            vec_each(spot, &trial.now_timed.spots)
                vec_push(arena, &timed.spots, *spot);
    }
    draft->ops.len = before;
    return timed;
}

bool user_phase_draft(struct draft *draft, const char *name, size_t index,
                      const struct located *timed)
{
    struct binary *binary = draft->binary;
    struct rule rule = rule_for(&binary->arena, name);
    uint16_t number = (uint16_t)(FIRST_USER_RULE + 2 * index);
    struct attempt attempt = {.timed = timed, .model = {.rule = number, .tier = GCT_TIER_PHASES}};
    struct error error;
    size_t before = draft->ops.len;
    bool found = draft_calls(draft, &rule, &attempt, &error) == 0;

    struct rule_result result = {.path = name,
                                 .how = attempt.how,
                                 .reason = attempt.caveat,
                                 .tier = GCT_TIER_PHASES,
                                 .rule = found ? number : number + 1};
    if (!found && error.code != ENOENT)
        result.reason = error.what;
    else if (!found || inlines_may_exist(binary, attempt.functions.at[0]->entry->insn.address))
        draft_inlined_copies(draft, &rule, name, number + 1, attempt.is_split, &result);
    if (!result.how && !result.reason)
        return false;
    draft_report_ops(draft, result, before);
    return true;
}
