#include "binary/code.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "binary/loops.h"
#include "binary/values.h"

#define MAX_PARTS 16
#define MAX_TABLE_ENTRIES 4096
#define EDGE_EFFORT 8 /* of a computed jump; it stands for the memory */
#define STACK_CHECK_LENGTH 5
#define TABLE_RUN 8 /* instructions between loading a table's entry and jumping to it */

typedef VEC(struct range) range_vec;

static int locate_node(const void *key, const void *element)
{
    const uint64_t *address = key;
    const struct insn *insn = &((const struct node *)element)->insn;
    return (*address >= insn_end(insn)) - (*address < insn->address);
}

struct node *code_node(const struct code *code, uint64_t address)
{
    return code->nodes.len ? bsearch(&address, code->nodes.at, code->nodes.len, sizeof(struct node),
                                     locate_node)
                           : NULL;
}

struct node *node_falls_to(const struct node *node)
{
    vec_each(next, &node->next)
        if ((*next)->insn.address == insn_end(&node->insn))
            return *next;
    return NULL;
}

static bool decode_in(struct binary *binary, struct range range, uint64_t address,
                      struct insn *insn)
{
    return address < range.end && binary_spend(binary, 1) &&
           insn_decode(elf_file_code(binary->file, address), address, insn) &&
           insn_end(insn) <= range.end;
}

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

static int decode_parts(struct code *code, struct range first, struct error *error)
{
    struct binary *binary = code->binary;
    range_vec parts = {0};
    vec_push(&binary->arena, &parts, first);
    for (size_t i = 0; i < parts.len; i++) {
        struct insn insn;
        struct range part;
        for (uint64_t at = parts.at[i].start; at < parts.at[i].end; at = insn_end(&insn)) {
            if (code->nodes.len >= CODE_MAX_INSTRUCTIONS ||
                ++binary->instructions > CODE_MAX_ALL_INSTRUCTIONS || parts.len > MAX_PARTS)
                return fail(error, "the function at %#" PRIx64 " is beyond the limits on size",
                            first.start);
            if (!decode_in(binary, parts.at[i], at, &insn))
                return fail(error, "the bytes at %#" PRIx64 " are not an instruction", at);
            vec_push(&binary->arena, &code->nodes, {.insn = insn});
            if (insn_is_jump(&insn) && leads_to_new_part(binary, &parts, &insn, &part))
                vec_push(&binary->arena, &parts, part);
        }
    }
    vec_sort(&code->nodes, by_address);
    vec_each(node, &code->nodes)
        node->index = (uint32_t)(node - code->nodes.at);
    return 0;
}

static bool has_way_out(struct binary *binary, uint64_t entry)
{
    struct range range;
    struct insn insn;
    if (!binary_range(binary, entry, &range) || range.end - range.start > 4096)
        return true;
    for (uint64_t at = range.start; at < range.end; at = insn_end(&insn))
        if (!decode_in(binary, range, at, &insn) || insn.flow == FLOW_RETURN ||
            (insn_is_jump(&insn) && !range_has(range, insn.target)))
            return true;
    return false;
}

/* What follows a call to abort() is unrelated code, and an edge to it would make false loops. */
static bool call_returns(struct binary *binary, const struct insn *call)
{
    static const char *const never[] = {
        "abort",          "exit",       "_exit",          "_Exit",         "__stack_chk_fail",
        "__assert_fail",  "__chk_fail", "_Unwind_Resume", "__cxa_throw",   "__cxa_rethrow",
        "longjmp",        "_longjmp",   "siglongjmp",     "__longjmp_chk", "pthread_exit",
        "_ZSt9terminatev"};
    struct callee callee = binary_callee(binary, call);
    for (size_t i = 0; i < COUNT_OF(never); i++)
        if (text_equal(callee.import, never[i]))
            return false;
    if (!callee.address || u64_vec_has(&binary->returning, callee.address))
        return true;
    if (u64_vec_has(&binary->not_returning, callee.address))
        return false;
    bool returns = has_way_out(binary, callee.address);
    u64_vec *known = returns ? &binary->returning : &binary->not_returning;
    if (known->len < 256)
        vec_push(&binary->arena, known, callee.address);
    return returns;
}

static void connect(struct code *code, struct node *from, struct node *to)
{
    if (to->previous.len && to->previous.at[to->previous.len - 1] == from)
        return;
    vec_push(&code->binary->arena, &from->next, to);
    vec_push(&code->binary->arena, &to->previous, from);
}

/*
 * Whether this is the block that grows a Go function's stack and starts it again. Only the check at
 * the entry leads there, though it often follows a call of runtime.throw, which seems to return.
 */
static bool grows_stack(const struct code *code, const struct node *block)
{
    if (!code->is_go || !block->previous.len ||
        block->previous.at[0]->index - code->entry->index > STACK_CHECK_LENGTH)
        return false;
    const struct node *last = &code->nodes.at[code->nodes.len - 1];
    while (block < last && (block->insn.flow == FLOW_NEXT || block->insn.flow == FLOW_CALL))
        block++;
    return block->insn.flow == FLOW_JUMP && block->insn.target == code->entry->insn.address;
}

static void connect_onward(struct code *code, struct node *node)
{
    const struct insn *insn = &node->insn;
    struct node *after = code_node(code, insn_end(insn));
    /* Nothing runs the padding after a jump, so it must not look like a way into the next block. */
    bool dead = insn->padding && !node->previous.len && node != code->entry;
    bool continues = insn->flow == FLOW_NEXT || insn->flow == FLOW_BRANCH ||
                     (insn->flow == FLOW_CALL && call_returns(code->binary, insn));
    if (after && continues && !dead && !grows_stack(code, after))
        connect(code, node, after);
}

static int connect_jump(struct code *code, struct node *node, struct error *error)
{
    struct node *to = code_node(code, node->insn.target);
    if (to && to->insn.address != node->insn.target)
        return fail(error, "the jump at %#" PRIx64 " lands inside an instruction",
                    node->insn.address);
    if (to)
        connect(code, node, to);
    node->leaves = !to;
    return 0;
}

struct node *code_table_entry(const struct code *code, const struct jump_table *table,
                              uint64_t index)
{
    uint64_t entry = 0;
    if (!elf_file_read(code->binary->file, table->address + index * table->entry_size, &entry,
                       table->entry_size))
        return NULL;
    uint64_t target = insn_jump_target(table, entry);
    struct node *node = code_node(code, target);
    return node && node->insn.address == target ? node : NULL;
}

/* The table's length is not known, so it is read while its entries are instructions of ours. */
static void connect_table(struct code *code, struct node *node, const struct jump_table *table)
{
    for (uint64_t i = 0; i < MAX_TABLE_ENTRIES; i++) {
        struct node *to = code_table_entry(code, table, i);
        if (!to || !binary_spend(code->binary, EDGE_EFFORT))
            return;
        connect(code, node, to);
    }
}

static void connect_computed(struct code *code, struct node *node)
{
    struct insn run[TABLE_RUN];
    size_t count = node->index < TABLE_RUN ? node->index + 1 : TABLE_RUN;
    const struct node *first = node + 1 - count;
    for (size_t i = 0; i < count; i++)
        run[i] = first[i].insn;

    struct jump_table table;
    bool is_switch =
        insn_jump_table(elf_file_code(code->binary->file, node->insn.address), run, count, &table);
    if (is_switch && (table.address || value_constant(code, first + table.base_index,
                                                      table.base_register, &table.address)))
        connect_table(code, node, &table);
    if (node->next.len)
        return;
    if ((is_switch && table.relative) || code->is_go ||
        frames_is_set_up(binary_frames(code->binary), node->insn.address))
        code->opaque = true;
    else
        node->leaves = true;
}

/* Without the targets of a computed jump, any block that has no other way in may be one. */
static void connect_orphans(struct code *code)
{
    struct arena *arena = &code->binary->arena;
    node_vec orphans = {0};
    vec_each(node, &code->nodes)
        if (!node->previous.len && node != code->entry && !node->insn.padding)
            vec_push(arena, &orphans, node);
    size_t edges = 0;
    vec_each(node, &code->nodes)
        if (node->insn.flow == FLOW_JUMP && !node->next.len && !node->leaves)
            for (size_t i = 0; i < orphans.len && edges++ < CODE_MAX_INSTRUCTIONS &&
                               binary_spend(code->binary, EDGE_EFFORT);
                 i++)
                connect(code, node, orphans.at[i]);
}

static int build_graph(struct code *code, struct error *error)
{
    vec_each(node, &code->nodes)
        if (insn_is_jump(&node->insn) && node->insn.target && connect_jump(code, node, error) < 0)
            return -1;
    vec_each(node, &code->nodes)
        connect_onward(code, node);
    vec_each(node, &code->nodes)
        if (insn_is_jump(&node->insn) && !node->insn.target)
            connect_computed(code, node);
    if (code->opaque)
        connect_orphans(code);

    uint32_t *loops = loops_find(&code->binary->arena, code, NULL);
    vec_each(node, &code->nodes)
        node->loop = loops[node->index];
    arena_drop(&code->binary->arena, loops);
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
    /* Go has no .eh_frame entries, but the C code in a cgo program does. */
    code->is_go = binary->is_go && !frames_range(binary_frames(binary), entry, &range);
    if (build_graph(code, error) < 0)
        return NULL;
    vec_push(&binary->arena, &binary->functions, code);
    return code;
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

    /* A cold part usually jumps back into its function. Otherwise, look for who jumps to it. */
    struct code *owner = NULL;
    struct insn insn;
    for (uint64_t at = range.start; !owner && decode_in(binary, range, at, &insn);
         at = insn_end(&insn))
        if (insn_is_jump(&insn) && !range_has(range, insn.target))
            owner = owner_at(binary, insn.target, range);
    u64_vec places = {0};
    vec_each(segment, &binary->file->segments)
        if (!owner && segment->executable &&
            binary_spend(binary, segment->bytes.size / INSN_SCAN_STEP))
            insn_scan_references(&binary->arena, segment_code(segment), range.start, false,
                                 &places);
    vec_each(place, &places)
        if (!owner && binary_spend(binary, 1))
            owner = owner_at(binary, *place, range);
    arena_drop(&binary->arena, places.at);
    if (!owner)
        error_set(error, 0, "no function leads to the cold part at %#" PRIx64, range.start);
    return owner;
}
