#include "binary/flow/code.h"

#include <inttypes.h>
#include <string.h>

#include "binary/flow/addresses.h"
#include "binary/flow/edges.h"
#include "binary/flow/retries.h"

#define MAX_PARTS 16
#define MAX_ALL_INSTRUCTIONS 2000000 /* decoded in one file */

typedef VEC(struct range) range_vec;

/* A cold part is entered with its function's frame in place, or else is known by its name. */
static bool is_cold(struct binary *binary, struct range range)
{
    if (frames_is_set_up(binary_frames(binary), range.start))
        return true;
    if (frames_at(binary_frames(binary), range.start).reg != GCT_REG_NONE)
        return false;
    const struct symbol *symbol = symbols_function_at(binary_symbols(binary), range.start);
    return symbol && strstr(symbol->name, ".cold");
}

/* Whether the jump stays within the function although it leaves the parts that are known so far. */
static bool leads_to_new_part(struct binary *binary, const range_vec *parts,
                              const struct insn *jump, struct range *part)
{
    vec_each(known, parts)
        if (range_has(*known, jump->target))
            return false;
    if (!jump->target || binary_callee(binary, jump).import ||
        !binary_range(binary, jump->target, part))
        return false;
    vec_each(known, parts)
        if (part->start < known->end && known->start < part->end)
            return false;
    return jump->target != part->start || is_cold(binary, *part) ||
           frames_is_set_up(binary_frames(binary), jump->address);
}

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct node *)a)->insn.address, ((const struct node *)b)->insn.address);
}

/* Whether the address is in a literal pool, which can look like code. Sets *insn to padding. */
static bool skip_literal(struct binary *binary, const range_vec *literals, uint64_t address,
                         struct insn *insn)
{
    *insn = (struct insn){.address = address,
                          .length = arch->alignment,
                          .flow = FLOW_TRAP,
                          .stored_register = GCT_REG_NONE,
                          .padding = true};
    if (!binary_spend(binary, literals->len / 16))
        return false;
    vec_each(literal, literals)
        if (range_has(*literal, address))
            return true;
    return false;
}

static int decode_parts(struct code *code, struct range first, struct error *error)
{
    struct binary *binary = code->binary;
    range_vec parts = {0}, literals = {0};
    vec_push(&binary->arena, &parts, first);
    for (size_t i = 0; i < parts.len; i++) {
        struct insn insn;
        struct range part;
        for (uint64_t at = parts.at[i].start; at < parts.at[i].end; at = insn_end(&insn)) {
            if (code->nodes.len >= CODE_MAX_INSTRUCTIONS ||
                ++binary->instructions > MAX_ALL_INSTRUCTIONS || parts.len > MAX_PARTS)
                return fail(error, "the function at %#" PRIx64 " is beyond the limits on size",
                            first.start);
            if (!skip_literal(binary, &literals, at, &insn) &&
                !binary_decode(binary, parts.at[i], at, &insn))
                return fail(error, "the bytes at %#" PRIx64 " are not an instruction", at);
            vec_push(&binary->arena, &code->nodes, {.insn = insn});
            if (insn.reads_literal)
                vec_push(&binary->arena, &literals, {insn.refers, insn.refers + insn.loaded.size});
            if (insn_is_jump(&insn) && leads_to_new_part(binary, &parts, &insn, &part))
                vec_push(&binary->arena, &parts, part);
        }
    }
    vec_sort(&code->nodes, by_address);
    vec_each(node, &code->nodes)
        node->index = (uint32_t)(node - code->nodes.at);
    return 0;
}

static int range_around(struct binary *binary, uint64_t address, struct range *range,
                        struct error *error)
{
    if (binary_range(binary, address, range))
        return 0;
    return fail(error, "neither .eh_frame nor a symbol says which function %#" PRIx64 " is in",
                address);
}

struct code *code_at(struct binary *binary, uint64_t entry, struct error *error)
{
    vec_each(known, &binary->functions)
        if ((*known)->entry->insn.address == entry)
            return *known;
    if (!binary_spend(binary, 1 + binary->functions.len / 16)) {
        binary_check(binary, error);
        return NULL;
    }
    struct code *code = arena_new(&binary->arena, struct code);
    code->binary = binary;
    struct range range;
    if (range_around(binary, entry, &range, error) < 0 || decode_parts(code, range, error) < 0)
        return NULL;
    code->entry = code_node(code, entry);
    if (!code->entry || code->entry->insn.address != entry) {
        error_set(error, 0, "%#" PRIx64 " is not the start of an instruction", entry);
        return NULL;
    }
    code->traits = binary_traits_at(binary, entry);
    if (edges_connect(code, error) < 0)
        return NULL;
    if (arch->splits_addresses)
        addresses_join(code);
    retries_protect(code);
    vec_push(&binary->arena, &binary->functions, code);
    return code;
}

struct code *code_callee(struct binary *binary, const struct insn *call)
{
    struct error ignored;
    uint64_t address = binary_callee(binary, call).address;
    return address ? code_at(binary, address, &ignored) : NULL;
}

/* The function around `inside`, if it is not itself cold and has `cold` as a part. */
static struct code *owner_at(struct binary *binary, uint64_t inside, struct range cold)
{
    struct range range;
    struct error ignored;
    if (!binary_range(binary, inside, &range) || is_cold(binary, range))
        return NULL;
    struct code *code = code_at(binary, range.start, &ignored);
    return code && code_node(code, cold.start) ? code : NULL;
}

struct code *code_around(struct binary *binary, uint64_t address, struct error *error)
{
    struct range range;
    if (range_around(binary, address, &range, error) < 0)
        return NULL;
    if (!is_cold(binary, range))
        return code_at(binary, range.start, error);

    /* A cold part usually jumps back into its function. If not, search for jumps to the part. */
    struct code *owner = NULL;
    struct insn insn;
    for (uint64_t at = range.start; !owner && binary_decode(binary, range, at, &insn);
         at = insn_end(&insn))
        if (insn_is_jump(&insn) && !range_has(range, insn.target))
            owner = owner_at(binary, insn.target, range);
    u64_vec places = {0};
    vec_each(segment, &binary->file->segments)
        if (!owner && segment->executable &&
            binary_spend(binary, segment->bytes.size / INSN_SCAN_STEP))
            arch->scan_references(&binary->arena, segment_code(segment), range.start, false,
                                  &places);
    vec_each(place, &places)
        if (!owner && binary_spend(binary, 1))
            owner = owner_at(binary, *place, range);
    arena_drop(&binary->arena, places.at);
    if (!owner)
        error_set(error, 0, "no function leads to the cold part at %#" PRIx64, range.start);
    return owner;
}
