#include "binary/elf/pointers.h"

#include <string.h>

static Elf64_Rela relocation_at(struct bytes relocations, size_t index)
{
    Elf64_Rela relocation;
    memcpy(&relocation, relocations.at + index * sizeof(relocation), sizeof(relocation));
    return relocation;
}

static struct bytes relocations_of(const struct elf_file *file)
{
    struct bytes bytes = elf_file_section_bytes(file, ".rela.dyn", NULL);
    return bytes.size ? bytes : elf_file_section_bytes(file, ".rela", NULL);
}

uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
    uint64_t value = 0;
    struct bytes relocations = relocations_of(file);
    elf_file_read(file, address, &value, sizeof(value));
    for (size_t i = 0; !value && i < relocations.size / sizeof(Elf64_Rela); i++)
        if (relocation_at(relocations, i).r_offset == address)
            value = (uint64_t)relocation_at(relocations, i).r_addend;
    return value;
}

u64_vec pointers_to(struct arena *arena, const struct elf_file *file, uint64_t value)
{
    u64_vec places = {0};
    struct bytes relocations = relocations_of(file);
    for (size_t i = 0; places.len < POINTERS_MAX && i < relocations.size / sizeof(Elf64_Rela); i++)
        if ((uint64_t)relocation_at(relocations, i).r_addend == value)
            u64_vec_add(arena, &places, relocation_at(relocations, i).r_offset);
    vec_each(segment, &file->segments) {
        const uint8_t *start = segment->bytes.at, *at = start;
        for (; places.len < POINTERS_MAX && (segment->writable || !file->position_independent) &&
               (at = memmem(at, segment->bytes.size - (size_t)(at - start), &value, sizeof(value)));
             at++)
            u64_vec_add(arena, &places, segment->address + (uint64_t)(at - start));
    }
    return places;
}
