/* Figures as findings put them. */
#include "base/text.h"
#include "findings/rules.h"

const char *quote(const struct facts *facts, struct finding *finding, const char *name,
                  struct figure figure, enum unit unit)
{
    if (figure.certainty != NOT_MEASURED)
        cite(facts, finding, name, figure.value);
    return figure_words(facts->arena, figure, unit);
}

const char *say_bytes(const struct facts *facts, double bytes)
{
    return figure_words(facts->arena, figure_exact(bytes), UNIT_BYTES);
}

const char *say_costs(const struct facts *facts, const struct role_figures *roles)
{
    static const char *const subjects[] = {[GCT_ROLE_PAUSE] = "pauses take",
                                           [GCT_ROLE_CONCURRENT] = "concurrent work takes",
                                           [GCT_ROLE_ASSIST] = "assists take",
                                           [GCT_ROLE_STALL] = "stalls take"};
    struct arena *arena = facts->arena;
    string_vec parts = {0};
    for (enum gct_role role = GCT_ROLE_PAUSE; role < COUNT_OF(subjects); role++)
        if (roles[role].ns.value > 0)
            vec_push(arena, &parts,
                     arena_printf(arena, "%s %s", subjects[role],
                                  role_words(arena, &roles[role], role, false)));
    return parts.len ? text_join(arena, &parts, "; ") : NULL;
}
