/* What a target is found to lack while it is traced. */
#include "trace/target.h"

#include "base/text.h"

void target_drop_gap(struct target *target, const char *name)
{
    size_t kept = 0;
    vec_each(gap, &target->gaps) {
        if (!text_equal(gap->name, name)) {
            target->gaps.at[kept++] = *gap;
            continue;
        }
        arena_drop(&target->arena, (void *)gap->name);
        arena_drop(&target->arena, (void *)gap->reason);
    }
    target->gaps.len = kept;
}

void target_add_gap(struct target *target, unsigned lacks, const char *name, const char *reason)
{
    vec_each(gap, &target->gaps)
        if (text_equal(gap->name, name))
            return;
    vec_push(&target->arena, &target->gaps,
             {arena_strdup(&target->arena, name), arena_strdup(&target->arena, reason), lacks});
}
