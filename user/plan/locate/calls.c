/* Calls, found by their callee or by a string that they are given. */
#include "base/text.h"
#include "binary/flow/order.h"
#include "binary/flow/references.h"
#include "binary/flow/values.h"
#include "plan/locate/spots.h"

/* As a callee's name, it matches each function of the file. */
#define ANY_FUNCTION "*"

static bool has_constants(const struct code *code, const struct node *call,
                          const struct locator *locator)
{
    vec_each(wanted, &locator->with) {
        uint64_t value;
        if (!value_constant(code, call, code->traits->convention()->arguments[wanted->argument],
                            &value))
            return false;
        symbol_vec symbols =
            wanted->function ? find_symbols(code->binary, wanted->function) : (symbol_vec){0};
        if (wanted->function ? !symbol_vec_has(&symbols, value) : value != wanted->number)
            return false;
    }
    return true;
}

/* Keeps the calls that come nth in execution order. With by_callee, each callee counts once. */
static void keep_nth(struct code *code, node_vec *calls, unsigned nth, bool by_callee)
{
    struct arena *arena = &code->binary->arena;
    uint8_t *group_of = arena_array(arena, uint8_t, code->nodes.len);
    u64_vec keys = {0};
    vec_each(call, calls) {
        uint64_t key =
            by_callee ? binary_callee(code->binary, &(*call)->insn).address : (*call)->insn.address;
        u64_vec_add(arena, &keys, key);
        for (size_t i = 0; i < keys.len && i + 1 < ORDER_MAX_GROUPS; i++)
            if (keys.at[i] == key)
                group_of[(*call)->index] = (uint8_t)(i + 1);
    }
    unsigned ranks[ORDER_MAX_GROUPS] = {0};
    order_rank(code, group_of, ranks);
    size_t kept = 0;
    vec_each(call, calls)
        if (keys.len < ORDER_MAX_GROUPS && ranks[group_of[(*call)->index]] == nth)
            calls->at[kept++] = *call;
    calls->len = kept;
}

node_vec calls_to(struct code *code, const u64_vec *addresses, const struct locator *locator)
{
    node_vec calls = {0};
    vec_each(node, &code->nodes) {
        struct callee callee =
            node_is_call(node) ? binary_callee(code->binary, &node->insn) : (struct callee){0};
        bool matches = callee.address && u64_vec_has(addresses, callee.address);
        vec_each(name, &locator->names)
            matches |=
                callee.address ? text_equal(*name, ANY_FUNCTION) : text_equal(callee.import, *name);
        if (matches && has_constants(code, node, locator))
            vec_push(&code->binary->arena, &calls, node);
    }
    if (locator->nth)
        keep_nth(code, &calls, locator->nth, false);
    return calls;
}

static void add_hosts(struct binary *binary, const reference_vec *references, code_vec *hosts)
{
    vec_each(reference, references)
        code_vec_add(&binary->arena, hosts, reference->code);
}

static int find_callers(struct binary *binary, const struct locator *locator,
                        const u64_vec *callees, code_vec *hosts, struct error *error)
{
    reference_vec references = {0};
    vec_each(callee, callees)
        if (references_calls(&binary->arena, binary, *callee, &references, error) < 0)
            return -1;
    for (size_t i = 0; !callees->len && i < locator->names.len; i++)
        if (references_import_calls(&binary->arena, binary, locator->names.at[i], &references,
                                    error) < 0)
            return -1;
    add_hosts(binary, &references, hosts);
    return 0;
}

/* Adds the calls themselves, the function that they are in, or those that they go to. */
static int use_calls(struct code *host, const node_vec *calls, enum locator_use use,
                     struct located *found, struct error *error)
{
    vec_each(call, calls) {
        uint64_t function = use == USE_FUNCTION
                                ? host->entry->insn.address
                                : binary_callee(host->binary, &(*call)->insn).address;
        if (use == USE_CALL)
            add_spot(found, (struct spot){.type = SPOT_CALL, .code = host, .node = *call});
        else if (function && add_function(host->binary, function, false, found, error) < 0)
            return -1;
    }
    return 0;
}

int locate_calls(struct binary *binary, const struct locator *locator, const struct scope *scope,
                 struct located *found, struct error *error)
{
    code_vec hosts = scope->hosts;

    if (!scope->is_limited && find_callers(binary, locator, &scope->callees, &hosts, error) < 0)
        return -1;
    if (!scope->is_limited && locator->nth && hosts.len > 1 && !locator->each)
        return fail(error, "the %s is ambiguous: it is in %zu functions", found->how, hosts.len);
    vec_each(host, &hosts) {
        node_vec calls = calls_to(*host, &scope->callees, locator);
        if (use_calls(*host, &calls, locator->use, found, error) < 0)
            return -1;
    }
    if (locator->use != USE_CALL && found->spots.len > 1 && !locator->each)
        return fail(error, "the %s is ambiguous: there are %zu", found->how, found->spots.len);
    return 0;
}

int locate_callers(struct code *function, struct located *found, struct error *error)
{
    struct binary *binary = function->binary;
    reference_vec calls = {0};
    if (references_calls(&binary->arena, binary, function->entry->insn.address, &calls, error) < 0)
        return -1;
    vec_each(call, &calls)
        add_spot(found, (struct spot){.type = SPOT_CALL, .code = call->code, .node = call->node});
    return 0;
}

static node_vec calls_given(struct code *code, const u64_vec *strings,
                            const struct locator *locator)
{
    node_vec calls = {0};
    vec_each(node, &code->nodes) {
        bool given = false;
        uint64_t value;
        for (size_t i = 0; node_is_call(node) && !given && i < ARCH_ARGUMENTS; i++)
            given = value_constant(code, node, code->traits->convention()->arguments[i], &value) &&
                    u64_vec_has(strings, value);
        if (given && has_constants(code, node, locator))
            vec_push(&code->binary->arena, &calls, node);
    }
    if (locator->nth)
        keep_nth(code, &calls, locator->nth, true);
    return calls;
}

static node_vec calls_after(struct code *code, const reference_vec *references)
{
    node_vec calls = {0};
    vec_each(reference, references) {
        struct node *node = reference->code == code ? reference->node : NULL;
        while (node && node->insn.flow == FLOW_NEXT)
            node = node_falls_to(node);
        if (node && node_is_call(node))
            vec_push(&code->binary->arena, &calls, node);
    }
    return calls;
}

static int use_string(struct code *host, const u64_vec *strings, const reference_vec *references,
                      const struct locator *locator, struct located *found, struct error *error)
{
    if (locator->use == USE_NEXT_CALL) {
        node_vec calls = calls_after(host, references);
        return use_calls(host, &calls, USE_CALL, found, error);
    }
    if (locator->use == USE_FUNCTION)
        return add_function(host->binary, host->entry->insn.address, false, found, error);
    node_vec calls = calls_given(host, strings, locator);
    return use_calls(host, &calls, locator->use, found, error);
}

int locate_string(struct binary *binary, const char *text, const struct locator *locator,
                  const struct scope *scope, struct located *found, struct error *error)
{
    u64_vec strings = references_strings(&binary->arena, binary->file, text);
    code_vec hosts = scope->hosts;
    reference_vec references = {0};
    for (size_t i = 0; !scope->is_limited && i < strings.len; i++)
        if (references_to(&binary->arena, binary, strings.at[i], &references, error) < 0)
            return -1;
    add_hosts(binary, &references, &hosts);

    size_t before = found->spots.len, contributors = 0;
    vec_each(host, &hosts) {
        size_t had = found->spots.len;
        if (use_string(*host, &strings, &references, locator, found, error) < 0)
            return -1;
        contributors += found->spots.len > had;
    }
    size_t matches = locator->use == USE_CALLEE ? found->spots.len - before : contributors;
    if (matches > 1 && !locator->each)
        return fail(error, "the string %s is ambiguous: it leads to %zu functions",
                    quoted(binary, text), matches);
    return 0;
}
