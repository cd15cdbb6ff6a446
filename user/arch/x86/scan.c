/* Searches x86-64 code for the bytes of a reference, without decoding it. */
#include "arch/x86/x86.h"

#include <string.h>

#define SHORT_REACH 128

/*
 * Whether the bytes before the place can introduce a distance: as call, jmp or jcc, or as an
 * operand relative to rip. Otherwise the zeros that end a NOP would seem to lead to the function
 * after it.
 */
static bool takes_distance(const uint8_t *code, size_t place)
{
    uint8_t last = place ? code[place - 1] : 0;
    return last == 0xe8 || last == 0xe9 || (last & 0xc7) == 5 ||
           (place > 1 && code[place - 2] == 0x0f && (last & 0xf0) == 0x80);
}

/* Appends each place from `start` whose four bytes equal `value`, less its distance if relative. */
static void scan_window(struct arena *arena, struct machine_code code, size_t start, size_t end,
                        uint32_t value, bool relative, u64_vec *places)
{
    /* Across a window the third byte has at most two values, which memchr finds at memory speed. */
    uint8_t thirds[2] = {(uint8_t)(value >> 16),
                         (uint8_t)((value - (relative ? end - start - 1 : 0)) >> 16)};
    const uint8_t *base = code.bytes, *stop = base + end + 2;
    for (size_t i = 0; i < (thirds[0] == thirds[1] ? 1U : 2U); i++) {
        for (const uint8_t *at = base + start + 2;
             (at = memchr(at, thirds[i], (size_t)(stop - at))); at++) {
            size_t place = (size_t)(at - 2 - base);
            uint32_t found;
            memcpy(&found, base + place, sizeof(found));
            if (found == value - (relative ? (uint32_t)(place - start) : 0) &&
                (!relative || takes_distance(base, place)))
                vec_push(arena, places, code.address + place);
        }
    }
}

/* jmp, jcc, loop and jrcxz with a distance of one byte. */
static bool is_short_jump(uint8_t opcode)
{
    return opcode == 0xeb || (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0;
}

void x86_scan_references(struct arena *arena, struct machine_code code, uint64_t target,
                         bool absolute_too, u64_vec *places)
{
    const size_t window = 16384, size = code.size < 4 ? 0 : code.size - 3;
    /* Short jumps, from the functions next to it. */
    for (uint64_t at = target - SHORT_REACH - 1; at != target + SHORT_REACH; at++)
        if (at > code.address && at - code.address < code.size &&
            is_short_jump(code.bytes[at - code.address - 1]) &&
            at + 1 + (uint64_t)(int8_t)code.bytes[at - code.address] == target)
            vec_push(arena, places, at);
    for (size_t start = 0; start < size && places->len < INSN_MAX_PLACES; start += window) {
        size_t end = size - start < window ? size : start + window;
        scan_window(arena, code, start, end, (uint32_t)(target - (code.address + start + 4)), true,
                    places);
        if (absolute_too && target <= UINT32_MAX)
            scan_window(arena, code, start, end, (uint32_t)target, false, places);
    }
}

void x86_scan_constants(struct arena *arena, struct machine_code code, int32_t constant,
                        u64_vec *places)
{
    const uint8_t *base = code.bytes;
    for (const uint8_t *at = base;
         places->len < INSN_MAX_PLACES &&
         (at = memmem(at, code.size - (size_t)(at - base), &constant, sizeof(constant)));
         at++)
        vec_push(arena, places, code.address + (uint64_t)(at - base));
}
