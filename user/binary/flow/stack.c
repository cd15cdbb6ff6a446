#include "binary/flow/stack.h"

#include <string.h>

/* A node's depth goes from UNREACHED to a number to VARIES and never back, so the search ends. */
#define UNREACHED 0
#define VARIES (-1)
#define MAX_DEPTH (1 << 24)

/* Code that no edge leads to, such as a catch block, is entered with an unknown stack. */
static bool is_orphan(const struct code *code, const struct node *node)
{
    return !node->previous.len && node != code->entry && !node->insn.padding &&
           node->insn.flow != FLOW_TRAP;
}

bool stack_depth_at(const struct code *code, const struct node *node, int32_t *depth)
{
    if (code->opaque || !binary_spend(code->binary, code->nodes.len / 8))
        return false;
    struct arena scratch = {0};
    int32_t *depths = arena_array(&scratch, int32_t, code->nodes.len); /* each plus 1 */
    node_vec pending = {0};
    vec_each(start, &code->nodes) {
        if (start != code->entry && !is_orphan(code, start))
            continue;
        depths[start->index] = start == code->entry ? arch->call_pushes + 1 : VARIES;
        vec_push(&scratch, &pending, start);
    }
    while (pending.len) {
        const struct node *from = pending.at[--pending.len];
        int32_t after = depths[from->index] - from->insn.stack_delta;
        if (depths[from->index] == VARIES || from->insn.moves_stack || after <= 0 ||
            after > MAX_DEPTH)
            after = VARIES;
        vec_each(next, &from->next) {
            int32_t *known = &depths[(*next)->index];
            if (*known == after || *known == VARIES)
                continue;
            *known = *known == UNREACHED ? after : VARIES;
            vec_push(&scratch, &pending, *next);
        }
    }
    *depth = depths[node->index] - 1;
    arena_release(&scratch);
    return *depth >= 0;
}

static bool may_return_twice(struct binary *binary, const struct insn *call)
{
    struct callee callee = binary_callee(binary, call);
    const struct symbol *symbol =
        callee.address ? symbols_function_at(binary_symbols(binary), callee.address) : NULL;
    const char *name = callee.import ?: symbol ? symbol->name : NULL;
    /* A static file has its own setjmp, so any callee without a name could be setjmp. */
    if (!name)
        return callee.address && !binary_imports(binary)->len;
    return strstr(name, "setjmp") || strstr(name, "getcontext") || strstr(name, "swapcontext");
}

bool stack_may_resume(const struct code *code)
{
    if (!binary_spend(code->binary, code->nodes.len) ||
        frames_may_catch(binary_frames(code->binary), code->entry->insn.address))
        return true;
    vec_each(node, &code->nodes) {
        /* __builtin_setjmp makes no call: it shows only by taking the address of a label. */
        const struct node *label = code_node(code, node->insn.refers);
        if (is_orphan(code, node) ||
            (label && label != code->entry && label->insn.address == node->insn.refers &&
             !node->insn.source.loads && node->insn.source.size) ||
            (node->insn.flow == FLOW_CALL && may_return_twice(code->binary, &node->insn)))
            return true;
    }
    return false;
}
