#include "plan/own_count.h"

#include "binary/flow/variables.h"
#include "plan/locate/spots.h"

static struct variable variable_at(uint64_t address, uint64_t size)
{
    bool is_number = size == sizeof(uint32_t) || size == sizeof(uint64_t);
    return (struct variable){
        .loads = is_number, .size = is_number ? (uint8_t)size : 0, .offsets = {(int64_t)address}};
}

static struct variable find(struct binary *binary, const struct count_locator *locator)
{
    if (locator->variable) {
        symbol_vec found = find_symbols(binary, locator->variable);
        return found.len == 1 && found.at->type == STT_OBJECT
                   ? variable_at(found.at->address, found.at->size)
                   : (struct variable){0};
    }
    struct error ignored;
    struct located function = {0}, increments = {0};
    if (locate_function(binary, locator->returned_by ?: locator->in, false, &function, &ignored) ||
        function.spots.len != 1)
        return (struct variable){0};
    if (locator->returned_by)
        return variable_returned_by(function.spots.at->code);
    const code_vec host = {&function.spots.at->code, 1, 1};
    if (locate_increment(binary, locator->increment, &host, &increments, &ignored) < 0 ||
        !increments.spots.len)
        return (struct variable){0};
    const struct insn *increment = &increments.spots.at->node->insn;
    return variable_at(increment->refers, increment->stored.size);
}

void own_count_draft(struct draft *draft, const struct profile *profile)
{
    struct own_count *count = &draft->plan->own_count;
    for (size_t i = 0; !count->variable.loads && i < profile->own_count.len; i++) {
        count->variable = find(draft->binary, &profile->own_count.at[i]);
        count->resets = profile->own_count.at[i].resets;
    }
}
