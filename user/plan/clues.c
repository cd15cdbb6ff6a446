#include "plan/clues.h"

#include "binary/flow/variables.h"
#include "plan/locate/spots.h"
#include "runtimes/interpreter.h"

static struct clue clue_named(struct binary *binary, const char *name)
{
    symbol_vec found = find_symbols(binary, name);
    if (found.len != 1)
        return (struct clue){0};
    struct error ignored;
    const struct code *code =
        found.at->type == STT_OBJECT ? NULL : code_at(binary, found.at->address, &ignored);
    return (struct clue){.found = true,
                         .variable = variable_named(binary, found.at),
                         .field = code ? variable_field_returned_by(code) : 0};
}

void clues_draft(struct draft *draft, const char *runtime)
{
    const struct interpreter *interpreter = interpreter_of(runtime);
    if (!interpreter || !(draft->modes & (1U << MODE_STACKS | 1U << MODE_TYPES)))
        return;
    for (size_t i = 0; i < MAX_CLUES && interpreter->clue_names[i]; i++)
        draft->plan->clues[i] = clue_named(draft->binary, interpreter->clue_names[i]);
}
