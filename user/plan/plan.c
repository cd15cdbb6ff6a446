#include "plan/plan.h"

struct plan *plan_new(const char *file)
{
    struct plan *plan = arena_new_owner(struct plan);
    plan->file = arena_strdup(&plan->arena, file);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    labels_release(&plan->labels);
    arena_release(&plan->arena);
}
