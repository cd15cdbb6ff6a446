/* Nameless code, found by what it writes. */
#include <stdlib.h>

#include "binary/flow/references.h"
#include "binary/flow/values.h"
#include "plan/locate/spots.h"

static bool reads(const struct located *readers, uint64_t variable)
{
    vec_each(reader, &readers->spots)
        vec_each(node, &reader->code->nodes)
            if (node->insn.refers == variable && !node->insn.stores)
                return true;
    return false;
}

static const struct node *only_writer(const struct code *code, const struct node *node, uint8_t reg)
{
    node_vec writers = value_writers(&code->binary->arena, code, node, reg);
    return writers.len == 1 ? *writers.at : NULL;
}

/* Whether the store adds 1 to a global: by itself, or after a load and an addition. */
static bool increments_variable(const struct code *code, const struct node *store)
{
    if (store->insn.stored.reg != GCT_REG_BIAS || !store->insn.stored.size)
        return false;
    if (store->insn.increments || store->insn.stored_register == GCT_REG_NONE)
        return store->insn.increments;
    const struct node *sum = only_writer(code, store, store->insn.stored_register);
    if (!sum ||
        !(sum->insn.increments || (sum->insn.source.offset == 1 && !sum->insn.source.loads)))
        return false;
    const struct node *load = only_writer(
        code, sum, sum->insn.increments ? store->insn.stored_register : sum->insn.source.reg);
    return load && load->insn.source.loads && load->insn.refers == store->insn.refers;
}

int locate_increment(struct binary *binary, const char *reader, const code_vec *parent,
                     struct located *found, struct error *error)
{
    struct located readers = {0};
    if (locate_function(binary, reader, false, &readers, error) < 0)
        return -1;
    uint64_t variable = 0;
    vec_each(host, parent) {
        vec_each(node, &(*host)->nodes) {
            if (!node->insn.stores || !reads(&readers, node->insn.refers) ||
                !increments_variable(*host, node))
                continue;
            if (variable && variable != node->insn.refers)
                return fail(error, "ambiguous: several variables that %s reads are incremented",
                            reader);
            variable = node->insn.refers;
            add_spot(found, (struct spot){.type = SPOT_INSTRUCTION, .code = *host, .node = node});
        }
    }
    return 0;
}

int locate_marker(struct binary *binary, const char *number, bool each, struct located *found,
                  struct error *error)
{
    reference_vec stores = {0};
    if (references_markers(&binary->arena, binary, (int32_t)strtol(number, NULL, 0), &stores,
                           error) < 0)
        return -1;
    vec_each(store, &stores)
        if (add_function(binary, store->code->entry->insn.address, false, found, error) < 0)
            return -1;
    return found->spots.len > 1 && !each ? fail(error, "the %s is ambiguous", found->how) : 0;
}
