#include "binary/flow/edges.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/flow/loops.h"
#include "binary/flow/values.h"

#define EDGE_EFFORT 8 /* steps charged for an edge of a computed jump, to bound the memory used */
#define STACK_CHECK_LENGTH 5
#define TABLE_RUN 16 /* instructions between checking a switch's number and its jump */

static bool has_way_out(struct binary *binary, uint64_t entry)
{
    struct range range;
    struct insn insn;
    const struct symbol *symbol =
        binary->traits->never_returns ? symbols_function_at(binary_symbols(binary), entry) : NULL;
    if (symbol && binary->traits->never_returns(symbol->name))
        return false;
    if (!binary_range(binary, entry, &range) || range.end - range.start > 4096)
        return true;
    for (uint64_t at = range.start; at < range.end; at = insn_end(&insn))
        if (!binary_decode(binary, range, at, &insn) || insn.flow == FLOW_RETURN ||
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
 * Whether this is the block that grows a function's stack and starts it again. Only the check at
 * the entry leads there, though it often follows a call that reports a fatal error and seems to
 * return.
 */
static bool grows_stack(const struct code *code, const struct node *block)
{
    if (!code->traits->stack_moves || !block->previous.len ||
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

/* A table's length may be unknown, so reading stops at an entry that leads outside the function. */
static void connect_table(struct code *code, struct node *node, const struct jump_table *table)
{
    for (uint64_t i = 0; i < table->count; i++) {
        struct node *to = code_table_entry(code, table, i);
        if (!to || !binary_spend(code->binary, EDGE_EFFORT))
            return;
        connect(code, node, to);
    }
}

/* The only instruction that leads to this one, or else the one before it in memory, or NULL. */
static const struct node *node_before(const struct node *node)
{
    return node->previous.len == 1 ? *node->previous.at : node->index ? node - 1 : NULL;
}

static void connect_computed(struct code *code, struct node *node)
{
    struct insn room[TABLE_RUN], *run = room + TABLE_RUN;
    for (const struct node *earlier = node; earlier && run > room; earlier = node_before(earlier))
        *--run = earlier->insn;

    struct jump_table table;
    bool is_switch = arch->jump_table(elf_file_code(code->binary->file, node->insn.address), run,
                                      (size_t)(room + TABLE_RUN - run), &table);
    if (is_switch &&
        (table.address || value_constant(code, code_node(code, run[table.base_index].address),
                                         table.base_register, &table.address)))
        connect_table(code, node, &table);
    if (node->next.len)
        return;
    if ((is_switch && table.relative) || code->traits->no_computed_tail_calls ||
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

int edges_connect(struct code *code, struct error *error)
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
