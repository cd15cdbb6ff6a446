/*
 * Checks that a MoarVM lays its objects out as gctrace/runtimes/moarvm.h says. It looks in the VM's
 * own code for a use of each offset and flag, which needs no debug information.
 */
#include "gctrace/runtimes/moarvm.h"
#include "binary/flow/code.h"
#include "gctrace/runtimes/type_routines.h"
#include "runtimes/runtime.h"

/* How many instructions after a load its value is expected to be used. */
#define REACH 8

struct field {
    int64_t offset;
    uint8_t size;
};

/* The function loads the field. The rest is optional. */
struct fact {
    const char *name, *function;
    struct field field;
    unsigned argument;   /* from 1: the one that points to the struct */
    uint64_t flag;       /* which is then tested */
    struct field member; /* which is then loaded from where the field points */
};

#define HEADER(member)                                                                     \
    {                                                                                      \
        offsetof(struct moar_object, member), sizeof(((struct moar_object *)NULL)->member) \
    }

#define FREE_NURSERY "MVM_gc_collect_free_nursery_uncopied"
#define LOG_FREE "MVM_profiler_log_gc_deallocate"

static const struct fact facts[] = {
    {"nursery_fromspace", FREE_NURSERY, {MOAR_FROMSPACE_OFFSET, sizeof(uint64_t)}, .argument = 2},
    {"size", FREE_NURSERY, .field = HEADER(size)},
    {"MVM_CF_TYPE_OBJECT", FREE_NURSERY, HEADER(flags1), .flag = MOAR_TYPE_OBJECT},
    {"MVM_CF_STABLE", FREE_NURSERY, HEADER(flags1), .flag = MOAR_STABLE},
    {"MVM_CF_FRAME", FREE_NURSERY, HEADER(flags1), .flag = MOAR_FRAME},
    {"MVM_CF_FORWARDER_VALID", FREE_NURSERY, HEADER(flags2), .flag = MOAR_FORWARDER_VALID},
    {"MVM_CF_NURSERY_SEEN", LOG_FREE, HEADER(flags2), .flag = MOAR_NURSERY_SEEN},
    {"MVM_CF_SECOND_GEN", LOG_FREE, HEADER(flags2), .flag = MOAR_SECOND_GEN},
    {"forwarder", LOG_FREE, .field = HEADER(forwarder)},
    {"st", LOG_FREE, HEADER(stable), .argument = 2},
    {"debug_name", "MVM_6model_set_debug_name", HEADER(stable),
     .member = {MOAR_DEBUG_NAME_OFFSET, sizeof(uint64_t)}},
};

static bool loads(const struct insn *insn, struct field field)
{
    return insn->source.loads == 1 && insn->source.offset == field.offset &&
           insn->source.size == field.size;
}

static bool uses(const struct insn *insn, const struct insn *load, const struct fact *fact)
{
    if (fact->flag)
        return insn->refers == fact->flag && !insn->source.size;
    return loads(insn, fact->member) && insn->source.reg == load->destination;
}

static bool leads_to_use(const struct node *node, const struct insn *load, const struct fact *fact,
                         unsigned reach)
{
    if (!reach)
        return false;
    vec_each(next, &node->next)
        if (uses(&(*next)->insn, load, fact) || leads_to_use(*next, load, fact, reach - 1))
            return true;
    return false;
}

static bool shows(const struct node *node, const struct fact *fact)
{
    if (!loads(&node->insn, fact->field) ||
        (fact->argument &&
         node->insn.source.reg != arch->c_convention.arguments[fact->argument - 1]))
        return false;
    return !(fact->flag || fact->member.size) || leads_to_use(node, &node->insn, fact, REACH);
}

static int check_fact(struct binary *binary, const struct fact *fact, struct error *error)
{
    symbol_vec found = symbols_find(&binary->arena, &binary->symbols, fact->function);
    if (found.len != 1)
        return fail(error, "there is no %s to check it against", fact->function);
    const struct code *code = code_at(binary, found.at[0].address, error);
    if (!code)
        return -1;
    vec_each(node, &code->nodes)
        if (shows(node, fact))
            return 0;
    return fail(error, "%s does not have %s where expected", fact->function, fact->name);
}

static int check_layout(struct binary *binary, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (check_fact(binary, &facts[i], error) == 0)
            continue;
        error_prefix(error, "this MoarVM's object layout is unknown");
        return advise(error, "use MoarVM 2022.12, or its own profiler (raku --profile)");
    }
    return 0;
}

static const struct routine routines[] = {
    {"free_nursery_objects", MODE_TYPES, GCT_MOAR_FREE_NURSERY, .check = check_layout},
    {"free_old_object", MODE_TYPES, GCT_MOAR_FREE_OLD, .check = check_layout}};

const struct runtime moarvm_runtime = {.name = "moarvm", .routines = LIST_OF(routines)};
