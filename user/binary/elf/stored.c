#include "binary/elf/stored.h"

#include <string.h>
#include <sys/param.h>

/* If the code is spread over more, nothing is known. */
#define MAX_CODE_SPAN (UINT64_C(1) << 30)

static void note_words(struct stored_addresses *stored, struct bytes words, struct bytes except)
{
    for (uint64_t at = 0, word; at + sizeof(word) <= words.size; at += sizeof(word)) {
        memcpy(&word, words.at + at, sizeof(word));
        word -= stored->first;
        if (word < stored->size && (uintptr_t)(words.at + at) - (uintptr_t)except.at >= except.size)
            stored->bits[word / 8] |= (uint8_t)(1U << word % 8);
    }
}

static void read_all(struct stored_addresses *stored, struct arena *arena,
                     const struct elf_file *file)
{
    uint64_t first = UINT64_MAX, end = 0;
    vec_each(segment, &file->segments) {
        first = segment->executable ? MIN(first, segment->address) : first;
        end = segment->executable ? MAX(end, segment->address + segment->bytes.size) : end;
    }
    stored->first = first;
    stored->size = end - first <= MAX_CODE_SPAN ? end - first : 0;
    stored->bits = arena_alloc(arena, stored->size / 8 + 1, 1);
    struct bytes exports = elf_file_section_bytes(file, ".dynsym", NULL);
    vec_each(segment, &file->segments) {
        for (size_t done = -segment->address % sizeof(uint64_t); done < segment->bytes.size;
             done += ELF_CHUNK) {
            struct bytes chunk = {segment->bytes.at + done,
                                  MIN(ELF_CHUNK, segment->bytes.size - done)};
            note_words(stored, chunk, exports);
            elf_file_forget(file, chunk);
        }
    }
}

bool stored_has(struct stored_addresses *stored, struct arena *arena, const struct elf_file *file,
                uint64_t address)
{
    if (!stored->bits)
        read_all(stored, arena, file);
    address -= stored->first;
    return address >= stored->size || (stored->bits[address / 8] >> address % 8 & 1);
}
