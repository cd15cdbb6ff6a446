/* The reasons why a target's counts may be too low. */
#include "trace/target.h"

#include "base/text.h"

void target_drop_caveat(struct target *target, const char *subject)
{
    size_t kept = 0;
    vec_each(caveat, &target->caveats) {
        if (!text_equal(caveat->subject, subject)) {
            target->caveats.at[kept++] = *caveat;
            continue;
        }
        arena_drop(&target->arena, (void *)caveat->subject);
        arena_drop(&target->arena, (void *)caveat->reason);
    }
    target->caveats.len = kept;
}

void target_add_caveat(struct target *target, enum gravity gravity, const char *subject,
                       const char *reason)
{
    vec_each(caveat, &target->caveats)
        if (text_equal(caveat->subject, subject))
            return;
    vec_push(
        &target->arena, &target->caveats,
        {arena_strdup(&target->arena, subject), arena_strdup(&target->arena, reason), gravity});
}
