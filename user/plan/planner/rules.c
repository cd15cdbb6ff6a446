#include "plan/planner/rules.h"

#include <errno.h>

#include "base/text.h"
#include "model/gap.h"
#include "plan/place/regions.h"
#include "plan/planner/alternative.h"
#include "plan/steps/steps.h"
#include "profile/figures.h"
#include "runtimes/runtime.h"

struct scope {
    const char *path; /* of the enclosing phase, or NULL */
    uint16_t rule;
    code_vec functions;
    enum gct_tier tier;
    bool in_pause;
    struct located timed; /* by all the enclosing phases */
};

static bool draft_rule(struct draft *draft, const struct rule *rule, const struct scope *scope,
                       const char **reason);

static bool has_place(struct binary *binary, const struct locator *locator)
{
    struct error ignored;
    return locate(binary, locator, &(code_vec){0}, &(struct located){0}, &ignored) == 0;
}

static bool applies(struct draft *draft, const struct rule *rule)
{
    return (rule->mode == MODE_ALWAYS || (draft->modes >> rule->mode & 1)) &&
           (!rule->if_symbol || find_symbols(draft->binary, rule->if_symbol).len) &&
           (!rule->unless_symbol || !find_symbols(draft->binary, rule->unless_symbol).len) &&
           (!rule->if_found || has_place(draft->binary, rule->if_found)) &&
           (!rule->unless_found || !has_place(draft->binary, rule->unless_found));
}

/* Whether collections or pauses, or their kinds and causes, would be wrong without the rule. */
static bool is_essential(const struct rule *rule, bool in_pause)
{
    bool labels = false;
    vec_each(alternative, &rule->find)
        labels |= label_is_given(&alternative->kind) || label_is_given(&alternative->cause);
    if (rule->type == RULE_PAUSE || rule->type == RULE_COLLECTION || rule->type == RULE_NOTE ||
        rule->type == RULE_ORIGIN || rule->collection || labels ||
        (rule->role == GCT_ROLE_PAUSE && !in_pause))
        return true;
    vec_each(child, &rule->inside)
        if (child->type != RULE_CONFIRM && is_essential(child, in_pause))
            return true;
    return false;
}

static enum gct_tier tier_of(const struct rule *rule, const struct scope *scope)
{
    if (rule->type == RULE_CONFIRM)
        return scope->tier;
    /* Sums of the heap's figures are right only if no collection is left out. */
    if (figure_of_rule(rule) && !rule->mode && scope->tier == GCT_TIER_ESSENTIAL)
        return GCT_TIER_ESSENTIAL;
    if (rule->type == RULE_COUNTER || rule->type == RULE_ROUTINE)
        return GCT_TIER_COUNTERS;
    return is_essential(rule, scope->in_pause) ? GCT_TIER_ESSENTIAL : GCT_TIER_PHASES;
}

/* A function's symbol does not see the calls that were inlined. */
static bool has_inlined_copies(struct binary *binary, const struct alternative *alternative,
                               const code_vec *functions)
{
    bool possible = false;
    vec_each(function, functions)
        possible |= alternative->begin.type == LOCATE_FUNCTION &&
                    inlines_may_exist(binary, (*function)->entry->insn.address);
    for (size_t i = 0; possible && i < alternative->begin.names.len; i++)
        if (inlines_copies(&binary->arena, binary, alternative->begin.names.at[i]).len)
            return true;
    return false;
}

static const char *path_of(struct draft *draft, const struct scope *scope, const struct rule *rule)
{
    if (!scope->path || rule->type == RULE_COUNTER || rule->type == RULE_GAUGE)
        return rule->name;
    return arena_printf(&draft->binary->arena, "%s/%s", scope->path, rule->name);
}

/* Inside a pause, a phase only divides time that is counted anyway. */
static unsigned lacks_without(const struct rule *rule, const struct scope *scope)
{
    unsigned lacks = rule->type == RULE_COLLECTION || rule->collection ? LACKS_COLLECTIONS : 0;
    if (rule->type == RULE_PAUSE)
        return lacks | LACKS_PAUSES;
    return lacks | (scope->in_pause ? 0 : lack_of_role(rule->role));
}

static void report_missing(struct draft *draft, const struct scope *scope, const struct rule *rule,
                           const char *reason)
{
    if (rule->optional || rule->type == RULE_CONFIRM || !applies(draft, rule))
        return;
    if (label_is_given(&rule->find.at->cause))
        draft->plan->usual_cause = NULL;
    struct scope inner = {.path = path_of(draft, scope, rule),
                          .in_pause = scope->in_pause || rule->role == GCT_ROLE_PAUSE};
    draft_report(draft, (struct rule_result){.path = inner.path,
                                             .reason = reason,
                                             .lacks = lacks_without(rule, scope),
                                             .needed_with_thread = rule->needed_with_thread});
    vec_each(child, &rule->inside)
        report_missing(
            draft, &inner, child,
            arena_printf(&draft->binary->arena, "it lies inside %s, which is missing", rule->name));
}

static const char *step_reason(struct draft *draft, const struct step *step)
{
    if (step->in_shared_loop)
        return "it shares a loop with other work, and a probe inside the loop would distort it";
    if (binary_dwarf(draft->binary))
        return "this build neither calls nor inlines it there";
    return draft_with_remedy(draft, "inlined or unnamed", true);
}

static void draft_steps(struct draft *draft, const struct rule *parent, const struct scope *scope)
{
    struct cutting cutting = {
        .draft = draft,
        .through = parent->through,
        .brief = parent->brief,
        .model = {.rule = scope->rule + 1, .within = scope->rule, .tier = GCT_TIER_PHASES}};
    vec_each(rule, &parent->inside)
        if (rule->type == RULE_STEP && applies(draft, rule))
            steps_add(&cutting, rule, &scope->functions);
    size_t before = draft->ops.len, regions = draft->plan->regions.len;
    struct error error;
    int status = 0;
    for (size_t i = 0; cutting.steps.len && status == 0 && i < scope->functions.len; i++)
        status = steps_cut(&cutting, scope->functions.at[i], &error);
    if (status < 0) {
        draft->ops.len = before;
        draft->plan->regions.len = regions;
    }
    vec_each(step, &cutting.steps) {
        if (status == 0 && step->how)
            draft_report(draft, (struct rule_result){.path = path_of(draft, scope, step->rule),
                                                     .how = step->how,
                                                     .probes = step->probes,
                                                     .stepped = step->stepped,
                                                     .tier = GCT_TIER_PHASES,
                                                     .rule = scope->rule,
                                                     .expected = !step->rule->optional});
        else
            report_missing(draft, scope, step->rule,
                           status < 0 ? error.what : step_reason(draft, step));
    }
}

static bool needs_confirming(struct draft *draft, const struct rule *rule,
                             const struct alternative *alternative)
{
    vec_each(child, &rule->inside)
        if (child->type == RULE_CONFIRM && applies(draft, child))
            return !alternative->confirmed;
    return false;
}

/* Without any of its confirming sites, a span would count calls that collected nothing. */
static int draft_confirmations(struct draft *draft, const struct rule *rule,
                               const struct scope *inner, struct error *error)
{
    bool any = false;
    vec_each(child, &rule->inside) {
        const char *reason;
        if (child->type != RULE_CONFIRM || !applies(draft, child))
            continue;
        if (draft_rule(draft, child, inner, &reason))
            any = true;
        else if (!child->optional)
            return fail(error, "cannot tell which of its calls count: %s", reason);
    }
    return any ? 0
               : fail(error, "cannot tell which of its calls count: no confirming site was found");
}

static void draft_rules(struct draft *draft, const rule_vec *rules, const struct scope *scope)
{
    vec_each(rule, rules) {
        const char *reason;
        if (rule->type != RULE_STEP && rule->type != RULE_CONFIRM && applies(draft, rule) &&
            !draft_rule(draft, rule, scope, &reason))
            report_missing(draft, scope, rule, reason);
    }
}

static struct gct_op model_of(struct draft *draft, const struct rule *rule,
                              const struct scope *scope, bool tentative)
{
    uint8_t own_gate = rule->type == RULE_ROUTINE ? runtimes_routine_gate(rule->name) : 0;
    return (struct gct_op){
        .gate = own_gate,
        .rule = rule->number,
        .within = scope->rule,
        .role = (uint8_t)rule->role,
        .tier = (uint8_t)tier_of(rule, scope),
        .routine = (uint8_t)rule->mode,
        .figure = tier_of(rule, scope) ? GCT_NO_FIGURE : (uint8_t)figure_of_rule(rule),
        .other_label = labels_add(&draft->plan->labels, rule->otherwise),
        .flags = GCT_HOLD | (rule->mode && rule->type != RULE_ORIGIN && !own_gate ? GCT_HOT : 0) |
                 (tentative ? GCT_TENTATIVE : 0) | (rule->collection ? GCT_COLLECTS : 0) |
                 (rule->outermost ? GCT_OUTERMOST : 0) | (rule->reentrant ? GCT_REENTRANT : 0) |
                 (rule->per_thread ? GCT_PER_THREAD : 0),
    };
}

/* A stack cannot show the outcome of a test, nor a name that is read at the probe. */
static void draft_region(struct draft *draft, const struct alternative *alternative,
                         const struct attempt *attempt, bool in_pause)
{
    const struct rule *rule = attempt->rule;
    struct labels *labels = &draft->plan->labels;
    bool is_span = rule->type == RULE_PHASE && in_pause && !alternative->name.from.base &&
                   !alternative->key.base && !rule->otherwise;
    const char *name = is_span        ? alternative->name.text ?: rule->name
                       : rule->during ? alternative->cause.text
                       : rule->type == RULE_COUNTER && rule->mode == MODE_COUNT ? rule->name
                                                                                : NULL;
    if (!name || alternative->when.test)
        return;
    struct outline outline = {.region = {.type = is_span        ? REGION_SPAN
                                                 : rule->during ? REGION_CAUSE
                                                                : REGION_COUNTER,
                                         .label = labels_add(labels, name),
                                         .kind = labels_add(labels, alternative->kind.text),
                                         .rule = attempt->model.rule,
                                         .within = attempt->model.within,
                                         .role = (uint8_t)rule->role,
                                         .is_stretch = alternative->end.type,
                                         .collects = rule->collection}};
    if (alternative->end.type)
        outline_add_between(draft, &outline, &attempt->starts, &attempt->ends);
    else
        outline_add_spots(draft, &outline, &attempt->begin);
    outline_finish(draft, &outline);
}

static int try_alternative(struct draft *draft, const struct rule *rule,
                           const struct alternative *alternative, const struct scope *scope,
                           struct error *error)
{
    bool tentative = needs_confirming(draft, rule, alternative);
    struct attempt attempt = {.rule = rule,
                              .parent = &scope->functions,
                              .timed = &scope->timed,
                              .model = model_of(draft, rule, scope, tentative)};
    size_t ops = draft->ops.len, results = draft->plan->results.len;
    if (alternative_draft(draft, alternative, &attempt, error) < 0)
        return -1;
    struct scope inner = {path_of(draft, scope, rule),
                          attempt.model.rule,
                          attempt.functions,
                          attempt.model.tier,
                          scope->in_pause || rule->role == GCT_ROLE_PAUSE,
                          attempt.now_timed};
    vec_each(spot, &scope->timed.spots)
        vec_push(&draft->binary->arena, &inner.timed.spots, *spot);
    draft->plan->modes |= 1U << rule->mode;
    bool misses_calls = rule->lower_bound || attempt.is_split ||
                        (rule->mode == MODE_COUNT &&
                         has_inlined_copies(draft->binary, alternative, &attempt.functions));
    struct rule_result result = {.path = inner.path,
                                 .how = attempt.how,
                                 .reason = attempt.caveat,
                                 .tier = attempt.model.tier,
                                 .rule = attempt.model.rule,
                                 .gate = attempt.model.gate,
                                 .role = rule->role,
                                 .is_counter = rule->type == RULE_COUNTER,
                                 .lower_bound = misses_calls,
                                 .expected = rule->type == RULE_PHASE && scope->path &&
                                             !rule->optional && !alternative->name.from.base};
    draft_report_ops(draft, result, ops);
    if (tentative && draft_confirmations(draft, rule, &inner, error) < 0) {
        draft->ops.len = ops;
        draft->plan->results.len = results;
        return -1;
    }
    draft_region(draft, alternative, &attempt, inner.in_pause);
    draft_steps(draft, rule, &inner);
    draft_rules(draft, &rule->inside, &inner);
    return 0;
}

static bool draft_rule(struct draft *draft, const struct rule *rule, const struct scope *scope,
                       const char **reason)
{
    struct arena *arena = &draft->binary->arena;
    string_vec reasons = {0};
    bool lacks_name = false;
    vec_each(alternative, &rule->find) {
        struct error error;
        if (try_alternative(draft, rule, alternative, scope, &error) == 0)
            return true;
        if (!reasons.len || !text_equal(reasons.at[reasons.len - 1], error.what))
            vec_push(arena, &reasons, arena_strdup(arena, error.what));
        lacks_name |= error.code == ENOENT;
    }
    *reason = text_join(arena, &reasons, ", ");
    if (lacks_name)
        *reason = draft_with_remedy(draft, *reason, false);
    return false;
}

void rules_draft_profile(struct draft *draft, const struct profile *profile)
{
    draft->plan->runtime = arena_strdup(&draft->plan->arena, profile->name);
    draft->plan->usual_cause = arena_strdup(&draft->plan->arena, profile->usual_cause);
    draft_rules(draft, &profile->rules, &(struct scope){0});
    vec_each(locator, &profile->in_pause) {
        struct located found = {0};
        struct outline outline = {.region = {.type = REGION_PAUSE}};
        struct error ignored;
        if (locate(draft->binary, *locator, &(code_vec){0}, &found, &ignored) == 0)
            outline_add_spots(draft, &outline, &found);
        outline_finish(draft, &outline);
    }
}

bool rules_draft_counter(struct draft *draft, const char *name)
{
    struct binary *binary = draft->binary;
    struct alternative alternative = {.begin = {.type = LOCATE_FUNCTION, .names = {&name, 1, 1}}};
    struct rule rule = {.type = RULE_COUNTER, .name = name, .number = 1, .mode = MODE_COUNT};
    struct error error;
    if (try_alternative(draft, &rule, &alternative, &(struct scope){0}, &error) == 0)
        return true;
    if (error.code == ENOENT && !inlines_copies(&binary->arena, binary, name).len)
        return false;
    draft_report(draft,
                 (struct rule_result){.path = name,
                                      .reason = error.code == ENOENT ? "every call of it is inlined"
                                                                     : error.what});
    return true;
}
