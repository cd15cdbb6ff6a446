#include "inspect/advice.h"

#include <string.h>

#include "base/text.h"
#include "proc/packages.h"

#define ELSEWHERE "give the file with --debug-dir, or set DEBUGINFOD_URLS to a server that has it"

/* Replaces the slot in the text by the value. NULL if the text is NULL, or needs a NULL value. */
static const char *filled(struct arena *arena, const char *text, const char *slot,
                          const char *value)
{
    const char *at = text ? strstr(text, slot) : NULL;
    if (!at || !value)
        return at ? NULL : text;
    return arena_printf(arena, "%.*s%s%s", (int)(at - text), text, value, at + strlen(slot));
}

static const char *remedy(struct arena *arena, const char *path, const struct profile *profile,
                          int root)
{
    struct package package = package_of(arena, root, path);
    const char *name =
        profile && profile->debug_package ? profile->debug_package : "{package}-dbgsym";
    name = filled(arena, name, "{file}", text_basename(path));
    name = filled(arena, name, "{package}", package.name);
    name = filled(arena, name, "{source}", package.source);
    if (!name)
        return ELSEWHERE;
    return arena_printf(arena, "install %s%s, " ELSEWHERE, name,
                        text_ends(name, "-dbgsym") ? " from the distribution's debug archive" : "");
}

void advice_complete(struct plan *plan, const struct profile *profile, int root)
{
    const char *advice = NULL;
    vec_each(result, &plan->results) {
        if (!result->reason || !text_ends(result->reason, REASON_NEEDS_DEBUG_FILE))
            continue;
        if (!advice)
            advice = remedy(&plan->arena, plan->file, profile, root);
        result->reason = arena_printf(&plan->arena, "%s: %s", result->reason, advice);
    }
}
