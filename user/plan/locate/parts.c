/* The calls that go past a function's entry, into the part that GCC split off it. */
#include "binary/elf/names.h"
#include "binary/flow/inlines.h"
#include "plan/locate/spots.h"

static int add_for_name(struct binary *binary, const char *name, bool times_inlined_copies,
                        struct located *found, struct error *error)
{
    const char *part_name = arena_printf(&binary->arena, "%s" NAME_PART, name);
    symbol_vec parts = find_symbols(binary, part_name);
    if (!parts.len)
        return 0;
    /* The parts of Cache::collect are not those of a function whose whole name is collect. */
    symbol_vec wholes = find_symbols(binary, name);
    if (wholes.len && name_match(wholes.at->name, name) > name_match(parts.at->name, part_name))
        return 0;
    struct located calls = {0};
    vec_each(symbol, &parts) {
        struct code *part = code_at(binary, symbol->address, error);
        if (!part || locate_callers(part, &calls, error) < 0)
            return -1;
    }
    bool only_tail_calls = times_inlined_copies && inlines_copies(&binary->arena, binary, name).len;
    vec_each(call, &calls.spots) {
        call->clone = true;
        if (!symbol_vec_has(&wholes, call->code->entry->insn.address) &&
            (call->node->leaves || !only_tail_calls))
            add_spot(found, *call);
    }
    return 0;
}

int locate_calls_of_parts(struct binary *binary, const struct locator *locator,
                          bool times_inlined_copies, struct located *found, struct error *error)
{
    vec_each(inner, &locator->parts)
        if (locate_calls_of_parts(binary, inner, times_inlined_copies, found, error) < 0)
            return -1;
    for (size_t i = 0; locator->type == LOCATE_FUNCTION && i < locator->names.len; i++)
        if (add_for_name(binary, locator->names.at[i], times_inlined_copies, found, error) < 0)
            return -1;
    return 0;
}
