#include "binary/elf/usdt.h"

#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "base/text.h"

#define NT_STAPSDT 3

struct search {
    struct arena *arena;
    const char *name;
    uint64_t base; /* where .stapsdt.base is now */
    usdt_vec found;
};

static void consider(struct bytes note, void *context)
{
    struct search *search = context;
    struct {
        uint64_t address, base, semaphore;
    } head;
    if (note.size < sizeof(head))
        return;
    memcpy(&head, note.at, sizeof(head));
    struct bytes rest = {note.at + sizeof(head), note.size - sizeof(head)};
    const char *provider = bytes_take_string(&rest);
    const char *name = bytes_take_string(&rest);
    const char *arguments = bytes_take_string(&rest);
    if (!provider || !name || !arguments || !text_starts(search->name, provider))
        return;
    const char *colon = search->name + strlen(provider);
    if (*colon != ':' || strcmp(colon + 1, name) != 0)
        return;
    /* Prelinking moves the sections but not the notes. */
    uint64_t moved = search->base && head.base ? search->base - head.base : 0;
    vec_push(search->arena, &search->found,
             {head.address + moved, head.semaphore ? head.semaphore + moved : 0, arguments});
}

usdt_vec usdt_find(struct arena *arena, const struct elf_file *file, const char *name)
{
    struct search search = {.arena = arena, .name = name};
    elf_file_section_bytes(file, ".stapsdt.base", &search.base);
    elf_file_notes(file, "stapsdt", NT_STAPSDT, consider, &search);
    return search.found;
}

bool usdt_argument(const char *arguments, size_t index, struct gct_operand *operand)
{
    const char *text = arguments + strspn(arguments, " ");
    for (size_t i = 0; i < index && *text; i++) {
        text += arch->usdt_argument_length(text);
        text += strspn(text, " ");
    }
    char word[64] = "", *at;
    size_t length = arch->usdt_argument_length(text);
    if (length >= sizeof(word))
        return false;
    memcpy(word, text, length);
    long size = strtol(word, &at, 10);
    if (*at != '@' || size < -8 || size > 8 ||
        __builtin_popcountl((unsigned long)labs(size)) != 1 ||
        !arch->parse_usdt_operand(at + 1, operand))
        return false;
    operand->size = (uint8_t)labs(size);
    operand->is_signed = size < 0;
    return true;
}
