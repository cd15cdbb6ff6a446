#include "plan/steps/marking.h"

#include "base/text.h"

/* The step that is running at a node is a name, NULL for none, or one of these. */
static const char unreached[] = "/unreached", varies[] = "/varies";

const struct claim **marking_way(const struct marking *marking, const struct node *from,
                                 const struct node *to)
{
    bool falls = to->insn.address == insn_end(&from->insn);
    return &(falls ? marking->fallen : marking->taken)[from->index];
}

static const char *running_between(const struct marking *marking, const struct node *from,
                                   const struct node *to)
{
    const struct claim *marked = *marking_way(marking, from, to);
    return marked ? marked->name : marking->running[from->index];
}

static const char *running_before(const struct marking *marking, const struct node *node)
{
    const char *state = node == marking->code->entry ? NULL : unreached;
    vec_each(previous, &node->previous) {
        const char *incoming = running_between(marking, *previous, node);
        if (state == unreached)
            state = incoming;
        else if (incoming != unreached && !text_equal(state, incoming))
            return varies;
    }
    return state;
}

void marking_propagate(struct marking *marking)
{
    for (size_t i = 0; i < marking->code->nodes.len; i++)
        marking->running[i] = unreached;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(node, &marking->order) {
            uint32_t i = (*node)->index;
            const char *state = marking->passes_through[i]   ? varies
                                : marking->claims[i].is_work ? marking->claims[i].name
                                : marking->marked[i]         ? marking->marked[i]->name
                                                             : running_before(marking, *node);
            changed |= !text_equal(state, marking->running[i]);
            marking->running[i] = state;
        }
    }
}

bool marking_needed(const struct marking *marking, const struct node *from, const struct node *to,
                    const struct claim *claim)
{
    const char *state = running_between(marking, from, to);
    return state != unreached && !text_equal(state, claim->name);
}

bool marking_reaches(const struct marking *marking, const struct node *node,
                     const struct claim *claim)
{
    return text_equal(running_before(marking, node), claim->name);
}

void marking_drop_needless(struct marking *marking)
{
    size_t kept = 0;
    vec_each(mark, &marking->marks) {
        const struct node *node =
            mark->point.tests_return ? NULL : code_node(marking->code, mark->point.insn->address);
        if (!node || !text_equal(mark->point.skip_if ? marking->running[node->index]
                                                     : running_before(marking, node),
                                 mark->claim->name))
            marking->marks.at[kept++] = *mark;
    }
    marking->marks.len = kept;
}
