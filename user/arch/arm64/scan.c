/* Searches arm64 code for the instructions that can make a reference, without decoding it. */
#include "arch/arm64/arm64.h"

/* How far an adrp is taken to be from an instruction that uses its page, in either direction. */
#define PAGE_REACH 65536

/* Appends each instruction of a stretch that adds the target's place in its page to a register. */
static void scan_additions(struct arena *arena, struct machine_code code, uint64_t from,
                           uint64_t until, uint64_t target, u64_vec *places)
{
    uint32_t word;
    for (uint64_t at = from; at < until && word_at(code, at, &word); at += INSN_SIZE) {
        uint64_t added = field(word, 10, 12) * (is_pointer_load(word) ? sizeof(uint64_t) : 1);
        if (added == (target & IN_PAGE) && (is_pointer_load(word) || is_short_addition(word)) &&
            rn(word) != XSP && places->len < INSN_MAX_PLACES)
            vec_push(arena, places, at);
    }
}

void arm64_scan_references(struct arena *arena, struct machine_code code, uint64_t target,
                           bool absolute_too, u64_vec *places)
{
    (void)absolute_too; /* an address is too long for an instruction */
    uint64_t searched = code.address;
    uint32_t word;
    for (uint64_t at = code.address; word_at(code, at, &word); at += INSN_SIZE) {
        if (!fits(word, 0x18000000, 0x10000000))
            continue;
        if (is_adrp(word) && address_made(at, word) == (target & ~IN_PAGE)) {
            uint64_t from =
                at > searched && at - searched > PAGE_REACH ? at - PAGE_REACH : searched;
            searched = at + PAGE_REACH;
            scan_additions(arena, code, from, searched, target, places);
        } else if ((is_adr(word) ? address_made(at, word) : direct_target(at, word)) == target) {
            vec_push(arena, places, at);
        }
        if (places->len >= INSN_MAX_PLACES)
            return;
    }
}

void arm64_scan_constants(struct arena *arena, struct machine_code code, int32_t constant,
                          u64_vec *places)
{
    /* Finds the constant only if a single mov can make it. */
    uint32_t word, half = (uint32_t)(constant < 0 ? ~constant : constant);
    for (uint64_t at = code.address;
         half <= UINT16_MAX && places->len < INSN_MAX_PLACES && word_at(code, at, &word);
         at += INSN_SIZE)
        if (fits(word, 0x7fffffe0, (constant < 0 ? 0x12800000U : 0x52800000U) | half << 5))
            vec_push(arena, places, at);
}
