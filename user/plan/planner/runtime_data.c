#include "plan/planner/runtime_data.h"

#include "base/text.h"
#include "plan/locate/variables.h"
#include "runtimes/runtime.h"

static void add_variable(struct draft *draft, const char *name,
                         const struct variable_locator *locator)
{
    struct plan *plan = draft->plan;
    struct variable variable;
    if (locate_variable(draft->binary, locator, &variable))
        vec_push(&plan->arena, &plan->variables, {arena_strdup(&plan->arena, name), variable});
}

static void add_variables(struct draft *draft, locator_list locators)
{
    vec_each(locator, &locators)
        add_variable(draft, locator->name ?: locator->symbol, locator);
}

static void add_own_count(struct draft *draft, const struct profile *profile)
{
    struct plan *plan = draft->plan;
    vec_each(count, &profile->own_count) {
        const char *name = arena_printf(&plan->arena, PLAN_OWN_COUNT "%s", count->kind ?: "");
        struct variable found = {0};
        /* A count of all kinds cannot stand beside those of single ones. */
        if (!variable_find(&plan->variables, name) &&
            !variable_find(&plan->variables, PLAN_OWN_COUNT) &&
            (count->kind || !plan->variables.len))
            locate_variable(draft->binary, &count->locator, &found);
        if (!found.loads || found.size < sizeof(uint32_t))
            continue;
        vec_push(&plan->arena, &plan->variables, {name, found});
        plan->own_count_resets |= count->resets;
    }
}

static void add_code_move(struct draft *draft, const struct code_move *move)
{
    GElf_Shdr header;
    if (!move->setting ||
        (move->if_section && !elf_file_section(draft->binary->file, move->if_section, &header)))
        return;
    draft->plan->moving_setting = arena_strdup(&draft->plan->arena, move->setting);
    add_variable(draft, PLAN_STARTED_FLAG,
                 &(struct variable_locator){move->until, .way = VARIABLE_ONLY_READ});
}

static void add_for_routine(struct draft *draft, const struct routine *routine)
{
    struct plan *plan = draft->plan;
    struct error error;
    if (!text_is_among(routine->name, &plan->labels.texts) || !(plan->modes >> routine->mode & 1))
        return;
    if (routine->variable)
        add_variable(draft, routine->variable,
                     &(struct variable_locator){.symbol = routine->variable});
    if (routine->check && routine->check(draft->binary, &error) < 0)
        plan->refusals[routine->mode] = error_text(&plan->arena, &error);
}

void runtime_data_draft(struct draft *draft, const struct profile *profile)
{
    add_own_count(draft, profile);
    add_code_move(draft, &profile->moves_code);
    const struct runtime *own = runtime_named(profile->name);
    add_variables(draft, own->variables);
    if (draft->modes & READING_MODES)
        add_variables(draft, own->layout_variables);
    vec_each(runtime, &runtimes)
        vec_each(routine, &(*runtime)->routines)
            add_for_routine(draft, routine);
}
