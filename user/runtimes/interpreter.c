#include "runtimes/interpreter.h"

#include <string.h>
#include <unistd.h>

bool interpreted_read(const struct interpreted *process, uint64_t address, void *to, size_t size)
{
    return pread(process->memory, to, size, (off_t)address) == (ssize_t)size;
}

uint64_t interpreted_address(const struct interpreted *process, size_t clue)
{
    const struct variable *variable = &process->clues[clue].variable;
    return variable->loads ? process->bias + (uint64_t)variable->offsets[0] : 0;
}

uint64_t step_number(const struct step_value *copy, size_t offset, size_t size)
{
    uint64_t number = 0;
    if (copy->bytes && offset <= copy->number && size <= copy->number - offset)
        memcpy(&number, copy->bytes + offset, size);
    return number;
}

const char *step_string(struct arena *arena, const struct step_value *text)
{
    return text->number ? arena_strndup(arena, (const char *)text->bytes, text->number - 1) : NULL;
}
