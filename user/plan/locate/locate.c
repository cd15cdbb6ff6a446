#include "plan/locate/locate.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "plan/locate/spots.h"

static int locate_usdt(struct binary *binary, const char *name, enum locator_use use,
                       struct located *found, struct error *error)
{
    usdt_vec probes = usdt_find(&binary->arena, binary->file, name);
    vec_each(probe, &probes) {
        struct code *code = code_around(binary, probe->address, error);
        if (!code)
            return -1;
        struct node *node = code_node(code, probe->address);
        if (!node || node->insn.address != probe->address || !node->insn.padding ||
            node->insn.cost != arch->usdt_cost)
            return fail(error, "the note of USDT %s does not point at %s", name,
                        arch->usdt_instruction);
        add_spot(
            found,
            use == USE_FUNCTION
                ? (struct spot){.type = SPOT_FUNCTION, .code = code, .node = code->entry}
                : (struct spot){.type = SPOT_USDT, .code = code, .node = node, .usdt = *probe});
    }
    return 0;
}

static const char *describe_field(struct arena *arena, const struct locator *locator)
{
    const char *text = arena_printf(arena, "%s that calls through the field at %#" PRIx64,
                                    locator->use == USE_FUNCTION      ? "function"
                                    : locator->use == USE_LOOP_BEFORE ? "loop before the one"
                                                                      : "loop",
                                    locator->field);
    if (locator->after)
        return arena_printf(arena, "%s, after that of %#" PRIx64, text, locator->after);
    return locator->nth ? arena_printf(arena, "%s (#%u)", text, locator->nth) : text;
}

static const char *describe(struct binary *binary, const struct locator *locator)
{
    static const char *const types[] = {[LOCATE_USDT] = "USDT",
                                        [LOCATE_FUNCTION] = "symbol",
                                        [LOCATE_CALL] = "call of",
                                        [LOCATE_LISTED] = "function listed as",
                                        [LOCATE_MARKER] = "function that marks objects with",
                                        [LOCATE_INCREMENT] = "increment of a variable read by"};
    static const char *const uses[] = {"function with the string", "call given the string",
                                       "function given the string", "call after the string"};
    struct arena *arena = &binary->arena;
    if (locator->type == LOCATE_FIELD)
        return describe_field(arena, locator);
    bool is_string = locator->type == LOCATE_STRING;
    string_vec names = {0};
    vec_each(name, &locator->names)
        vec_push(arena, &names, is_string ? quoted(binary, *name) : *name);
    if (locator->callee)
        vec_push(arena, &names, arena_printf(arena, "the %s", describe(binary, locator->callee)));
    bool is_caller = locator->type == LOCATE_CALL && locator->use == USE_FUNCTION;
    const char *text = arena_printf(arena, "%s %s",
                                    is_string   ? uses[locator->use]
                                    : is_caller ? "function that calls"
                                                : types[locator->type],
                                    text_join(arena, &names, " or "));
    if (locator->type == LOCATE_USDT && locator->use == USE_FUNCTION)
        text = arena_printf(arena, "function with the %s", text);
    vec_each(constant, &locator->with)
        text = constant->function
                   ? arena_printf(arena, "%s with %s", text, constant->function)
                   : arena_printf(arena, "%s with %lld", text, (long long)constant->number);
    return locator->nth ? arena_printf(arena, "%s (#%u)", text, locator->nth) : text;
}

static int locate_all(struct binary *binary, const struct locator *locator, const code_vec *parent,
                      struct located *found, struct error *error)
{
    string_vec hows = {0};
    vec_each(part, &locator->parts) {
        struct located some = {0};
        if (locate(binary, part, parent, &some, error) < 0)
            return -1;
        vec_each(spot, &some.spots)
            add_spot(found, *spot);
        vec_push(&binary->arena, &hows, some.how);
    }
    found->how = text_join(&binary->arena, &hows, " or ");
    return 0;
}

static int find_callees(struct binary *binary, const struct locator *locator, u64_vec *addresses,
                        struct error *error)
{
    struct located inner = {0};

    if (locator->callee && locate(binary, locator->callee, &(code_vec){0}, &inner, error) < 0)
        return -1;
    vec_each(spot, &inner.spots)
        u64_vec_add(&binary->arena, addresses, spot->node->insn.address);
    vec_each(name, &locator->names) {
        symbol_vec symbols = find_symbols(binary, *name);
        vec_each(symbol, &symbols)
            u64_vec_add(&binary->arena, addresses, symbol->address);
    }
    return 0;
}

node_vec locate_calls_in(struct code *code, const struct locator *locator)
{
    u64_vec addresses = {0};
    struct error ignored;

    return find_callees(code->binary, locator, &addresses, &ignored) < 0
               ? (node_vec){0}
               : calls_to(code, &addresses, locator);
}

/* Without `in`, a field and an nth call are looked for in the enclosing phase. */
static int find_scope(struct binary *binary, const struct locator *locator, const code_vec *parent,
                      struct scope *scope, struct error *error)
{
    bool is_call = locator->type == LOCATE_CALL,
         by_default = locator->type == LOCATE_FIELD || (is_call && locator->nth && parent->len);
    struct located named = {0};

    scope->is_limited = by_default || locator->in_parent || locator->in;
    if (scope->is_limited && !locator->in)
        scope->hosts = *parent;
    if ((is_call && find_callees(binary, locator, &scope->callees, error) < 0) ||
        (locator->in && locate(binary, locator->in, parent, &named, error) < 0))
        return -1;
    vec_each(spot, &named.spots)
        vec_push(&binary->arena, &scope->hosts, spot->code);
    return 0;
}

int locate(struct binary *binary, const struct locator *locator, const code_vec *parent,
           struct located *found, struct error *error)
{
    if (locator->type == LOCATE_ALL)
        return locate_all(binary, locator, parent, found, error);
    found->how = describe(binary, locator);
    struct scope scope = {0};
    int status = find_scope(binary, locator, parent, &scope, error);
    if (status == 0 && locator->type == LOCATE_CALL)
        status = locate_calls(binary, locator, &scope, found, error);
    else if (status == 0 && locator->type == LOCATE_FIELD)
        status = locate_field(locator, &scope, found, error);
    for (size_t i = 0; status == 0 && i < locator->names.len; i++) {
        const char *name = locator->names.at[i];
        if (locator->type == LOCATE_USDT)
            status = locate_usdt(binary, name, locator->use, found, error);
        else if (locator->type == LOCATE_FUNCTION)
            status = locate_function(binary, name, locator->each, found, error);
        else if (locator->type == LOCATE_INCREMENT)
            status = locate_increment(binary, name, parent, found, error);
        else if (locator->type == LOCATE_MARKER)
            status = locate_marker(binary, name, locator->each, found, error);
        else if (locator->type == LOCATE_LISTED)
            status = locate_listed(binary, name, locator, found, error);
        else if (locator->type == LOCATE_STRING)
            status = locate_string(binary, name, locator, &scope, found, error);
    }
    vec_each(spot, &found->spots)
        spot->internal = locator->internal;
    if (status == 0 && !found->spots.len) {
        error_set(error, 0, "no %s", found->how);
        error->code = ENOENT;
        return -1;
    }
    return status;
}
