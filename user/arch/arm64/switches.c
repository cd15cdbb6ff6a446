/*
 * The jump tables that compilers write for arm64:
 *
 *     cmp   w0, #LAST
 *     b.hi  default
 *     ldrb  w1, [TABLE, w0, uxtw]     or ldrh, ldr or ldrsw
 *     adr   x2, ORIGIN                if not, the distances count from the table
 *     add   x1, x2, w1, sxtb #2
 *     br    x1
 *
 * A table of whole addresses needs only the load and the jump.
 */
#include "arch/arm64/arm64.h"

#define IF_HIGHER 8
#define IF_NOT_HIGHER 9

struct run {
    struct machine_code code;
    const struct insn *at;
};

static uint32_t word_of(struct run run, size_t index)
{
    uint32_t word = 0;
    word_at(run.code, run.at[index].address, &word);
    return word;
}

/* Moves *index back to the instruction that last wrote the register, and returns that; or 0. */
static uint32_t writer(struct run run, size_t *index, uint8_t reg)
{
    while (*index)
        if (insn_writes(&run.at[--*index], reg))
            return word_of(run, *index);
    return 0;
}

/* Whether the way from a branch to the next of the run is for an unsigned number that is no higher.
 */
static bool passes_lower(struct run run, size_t branch)
{
    uint32_t word = word_of(run, branch);
    bool is_taken = run.at[branch].target == run.at[branch + 1].address;
    return fits(word, 0xff00001f, 0x54000000U | (is_taken ? IF_NOT_HIGHER : IF_HIGHER));
}

/* How many entries the check before the load allows, or 0 if there is no such check. */
static uint32_t checked_count(struct run run, size_t load)
{
    uint8_t number = rm(word_of(run, load));
    register_set equal = register_bit(number);
    bool is_guarded = false;
    for (size_t i = load; i-- > 0;) {
        const struct insn *insn = &run.at[i];
        uint32_t word = word_of(run, i);
        if (insn->flow == FLOW_BRANCH && !is_guarded) {
            is_guarded = passes_lower(run, i);
        } else if (is_guarded && fits(word, 0x7fc00000, 0x71000000)) { /* cmp */
            /* A copy of the number can be made before the check too. */
            size_t copy = i;
            if (writer(run, &copy, number) && run.at[copy].source.size &&
                !run.at[copy].source.loads && !run.at[copy].source.offset)
                equal |= register_bit(run.at[copy].source.reg);
            return equal & register_bit(rn(word)) ? field(word, 10, 12) + 1 : 0;
        } else if (insn_writes(insn, number)) {
            if (!insn->source.size || insn->source.loads || insn->source.offset)
                return 0;
            equal = register_bit(number = insn->source.reg);
        }
    }
    return 0;
}

static bool is_indexed_load(uint32_t word)
{
    return fits(word, 0x3f200c00, 0x38200800) && field(word, 22, 2);
}

/* Reads the addition of an entry to the origin. Moves *index from there to the entry's load. */
static bool read_addition(struct run run, size_t *index, struct jump_table *table)
{
    uint32_t sum = word_of(run, *index);
    bool extends = fits(sum, 0xffe00000, 0x8b200000);
    if (!extends && !fits(sum, 0xffe00000, 0x8b000000))
        return false;
    size_t at_origin = *index;
    uint32_t origin = writer(run, &at_origin, rn(sum)), load = writer(run, index, rm(sum));
    table->relative = true;
    table->shift = (uint8_t)field(sum, 10, 3);
    table->is_signed = field(load, 23, 1) || (extends && field(sum, 15, 1));
    table->origin = is_adr(origin) ? address_made(run.at[at_origin].address, origin) : 0;
    return is_indexed_load(load) && (table->origin || rn(sum) == rn(load));
}

bool arm64_jump_table(struct machine_code code, const struct insn *insns, size_t count,
                      struct jump_table *table)
{
    struct run run = {code, insns};
    size_t index = count - 1;
    uint32_t target = writer(run, &index, rn(word_of(run, index)));
    *table = (struct jump_table){0};
    if (!target || !(is_indexed_load(target) || read_addition(run, &index, table)))
        return false;
    uint32_t load = word_of(run, index);
    table->base_index = index;
    table->base_register = rn(load);
    table->entry_size = (uint8_t)(1U << field(load, 30, 2));
    /* Short entries need a known count: the bytes after their table would look like entries. */
    table->count = checked_count(run, index) ?: table->entry_size < 4 ? 0 : JUMP_TABLE_MAX_ENTRIES;
    return table->relative || table->entry_size == sizeof(uint64_t);
}
