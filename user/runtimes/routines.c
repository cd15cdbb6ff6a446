#include "runtimes/routines.h"

#include "base/text.h"
#include "runtimes/allocators.h"
#include "runtimes/typers.h"

const struct routines *routines_of(enum trace_mode mode)
{
    static const struct routines *const known[TRACE_MODES] = {
        [MODE_ALLOC] = &allocator_routines,
        [MODE_TYPES] = &type_routines,
    };
    return known[mode];
}

static int check_routine(const struct profile *profile, const struct rule *rule,
                         struct error *error)
{
    const struct routines *routines = routines_of(rule->mode);
    for (size_t i = 0; i < routines->count; i++)
        if (text_equal(routines->names[i], rule->name))
            return 0;
    struct arena scratch = {0};
    string_vec names = {(const char **)routines->names, routines->count, 0};
    error_set(error, 0, "%s:%zu: --%s has no routine \"%s\"", profile->origin, rule->line,
              mode_names[rule->mode], rule->name);
    error_advise(error, "choose from: %s", text_join(&scratch, &names, " "));
    arena_release(&scratch);
    return -1;
}

static int check_rules(const struct profile *profile, const rule_vec *rules, struct error *error)
{
    vec_each(rule, rules)
        if ((rule->type == RULE_ROUTINE && check_routine(profile, rule, error) < 0) ||
            check_rules(profile, &rule->inside, error) < 0)
            return -1;
    return 0;
}

int routines_check(const struct profile *profile, struct error *error)
{
    return check_rules(profile, &profile->rules, error);
}
