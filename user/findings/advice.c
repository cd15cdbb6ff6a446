#include "findings/advice.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "findings/rules.h"
#include "findings/sizes.h"

static const struct citation *figure_named(const struct finding *finding, const char *name)
{
    vec_each(figure, &finding->evidence)
        if (text_equal(figure->name, name))
            return figure;
    return NULL;
}

static bool applies(const struct facts *facts, const struct finding *finding,
                    const struct advice *advice)
{
    vec_each(name, &advice->unless)
        if (figure_named(finding, *name) || setting_named(facts->process, *name))
            return false;
    return !advice->program || fnmatch(advice->program, facts->process->labels.name ?: "", 0) == 0;
}

/* NULL if the text needs a figure that is not known. */
static const char *filled_in(const struct facts *facts, const struct finding *finding,
                             const char *text, const struct size *size)
{
    struct arena *arena = facts->arena;
    const char *done = "";
    for (const char *brace; (brace = strchr(text, '{'));) {
        size_t length = strspn(brace + 1, "abcdefghijklmnopqrstuvwxyz_");
        const char *name = arena_strndup(arena, brace + 1, length), *value;
        const struct citation *figure = figure_named(finding, name);
        /* Braces around anything else are the advice's own, as in a line of code. */
        bool is_slot = brace[1 + length] == '}' && (figure || strchr(name, '_'));
        if (!is_slot)
            value = "{";
        else if (text_equal(name, size->figure) && facts->hints->size.is_hexadecimal)
            value = arena_printf(arena, "%" PRIX64, (uint64_t)size->value);
        else if (figure || text_equal(name, size->figure))
            value = arena_printf(arena, "%.0f", figure ? figure->value : size->value);
        else
            return NULL;
        done = arena_printf(arena, "%s%.*s%s", done, (int)(brace - text), text, value);
        text = brace + 1 + (is_slot ? length + 1 : 0);
    }
    return arena_printf(arena, "%s%s", done, text);
}

/* Names what limits the process's free memory. */
static const char *place(const struct facts *facts)
{
    const char *free_in = facts->process->limits.free_in;
    return text_equal(free_in, "cgroup")   ? "container"
           : text_equal(free_in, "ulimit") ? "process's ulimit"
                                           : "machine";
}

/* "up to 96 MiB more memory, and the container has 410 MiB free" */
static const char *price(const struct facts *facts, struct finding *finding,
                         const struct size *size)
{
    return arena_printf(
        facts->arena, "up to %s more memory%s, and the %s has %s free",
        say_bytes(facts, cite(facts, finding, "extra_bytes", size->extra_bytes)),
        size->copies > 1
            ? arena_printf(facts->arena, " in each of %zu such processes", size->copies)
            : "",
        place(facts),
        say_bytes(facts,
                  cite(facts, finding, "free_bytes", (double)facts->process->limits.free_bytes)));
}

void advice_choose(const struct facts *facts, struct finding *finding)
{
    struct size least = {0};
    vec_each(advice, &facts->hints->advice[finding->id]) {
        if (!applies(facts, finding, advice))
            continue;
        struct size size = {0};
        enum size_verdict verdict = size_choose(facts, finding, advice->text, &size);
        const char *text = filled_in(facts, finding, advice->text, &size);
        if (!text || verdict == SIZE_UNSUITED)
            continue;
        if (verdict == SIZE_TOO_LARGE) {
            least = !least.figure || size.extra_bytes < least.extra_bytes ? size : least;
            continue;
        }
        if (verdict == SIZE_FITS) {
            cite(facts, finding, size.figure, size.value);
            text =
                arena_printf(facts->arena, "%s That takes %s.", text, price(facts, finding, &size));
        }
        finding->advice = verdict == SIZE_UNCHECKED
                              ? "The remedy takes more memory. No size is advised, because this "
                                "recording does not say how much was free."
                              : text;
        return;
    }
    if (least.figure)
        finding->advice = arena_printf(
            facts->arena,
            "The %s is too small for a larger heap. The least that would help takes %s. Advice "
            "uses at most half of what is free, so give it more memory first, or make the program "
            "allocate or keep less.",
            place(facts), price(facts, finding, &least));
}
