#include "base/set.h"

#include <search.h>
#include <stdlib.h>

void *set_find(const struct set *set, const void *item)
{
    void *const *node = tfind(item, &set->root, set->compare);
    return node ? *node : NULL;
}

void *set_add(struct set *set, const void *item)
{
    void *const *node = tsearch(item, &set->root, set->compare);
    if (!node)
        abort();
    return *node;
}

static void leave_alone(void *item)
{
    (void)item;
}

void set_release(struct set *set)
{
    tdestroy(set->root, leave_alone);
    set->root = NULL;
}
