#include "plan/plan.h"

struct plan *plan_new(const char *file)
{
    struct arena arena = {0};
    struct plan *plan = arena_new(&arena, struct plan);
    plan->arena = arena;
    plan->file = arena_strdup(&plan->arena, file);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (plan)
        arena_release(&plan->arena);
}
