/* The decoder of arm64 against Capstone, on random words, and its conditions against arithmetic. */
#include <capstone/capstone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arm64/control.h"
#include "base/text.h"
#include "unit/planner_fixture.h"

#define WORDS_TRIED 400000
#define ADDRESS 0x10000000

ARM64_SUITE(decoder_arm64);

static bool decode(uint32_t word, struct insn *insn)
{
    return arch->decode((struct machine_code){ADDRESS, (const uint8_t *)&word, sizeof(word)},
                        ADDRESS, insn);
}

static bool is_among(const char *mnemonic, const char *names)
{
    char word[CS_MNEMONIC_SIZE + 2];
    snprintf(word, sizeof(word), " %s ", mnemonic);
    return strstr(names, word);
}

/* The number of the general register with which the text starts, or GCT_REG_NONE. */
static uint8_t register_at(const char *text)
{
    struct gct_operand operand = {.reg = GCT_REG_NONE};
    if (text_starts(text, "wsp"))
        return arch->stack_pointer;
    arch->parse_register(&text, &operand);
    return operand.reg;
}

static const char *last_number(const char *operands)
{
    const char *mark = strrchr(operands, '#');
    return mark ? mark + 1 : "0";
}

static void check_flow(const cs_insn *known, const struct insn *insn)
{
    const char *name = known->mnemonic;
    bool branches = text_starts(name, "b.") || text_starts(name, "bc.") ||
                    is_among(name, " cbz cbnz tbz tbnz ");
    if (branches || is_among(name, " b bl "))
        cr_assert_eq(insn->target, strtoull(last_number(known->op_str), NULL, 0), "%s %s", name,
                     known->op_str);
    else
        cr_assert_eq(insn->target, 0, "%s %s", name, known->op_str);
    cr_assert_eq(insn->flow == FLOW_BRANCH, branches, "%s %s", name, known->op_str);
    cr_assert_eq(insn->flow == FLOW_CALL, text_starts(name, "bl"), "%s %s", name, known->op_str);
    if (insn->cost == PROBE_EMULATED)
        cr_assert(branches || is_among(name, " b bl br blr ret adr adrp "), "%s", name);
}

/* From the way that it is written: results come first, and `!` or a trailing offset moves a base.
 */
static register_set written_by(const cs_insn *known)
{
    const char *name = known->mnemonic, *operands = known->op_str, *base = strchr(operands, '[');
    register_set written = 0;
    if (!text_starts(name, "st") && !is_among(name, " cmp cmn tst ccmp ccmn rmif setf8 setf16 "))
        written = register_bit(register_at(operands));
    if (is_among(name, " ldp ldnp ldpsw "))
        written |= register_bit(register_at(strchr(operands, ',') + 2));
    if (base && (strstr(base, "]!") || strstr(base, "], ")))
        written |= register_bit(register_at(base + 1));
    return written;
}

static void check_effects(const cs_insn *known, const struct insn *insn)
{
    const char *name = known->mnemonic, *operands = known->op_str, *base = strchr(operands, '[');
    cr_assert_eq(insn->writes, written_by(known), "%s %s", name, operands);
    cr_assert_eq(insn->stores, text_starts(name, "st"), "%s %s", name, operands);
    const struct gct_operand *memory = insn->stores ? &insn->stored : &insn->loaded;
    if (memory->size) {
        int64_t offset = strstr(base, "], ") ? 0 : strtoll(last_number(base), NULL, 0);
        cr_assert(memory->reg == register_at(base + 1) && memory->offset == offset, "%s %s", name,
                  operands);
    }
    if (is_among(name, " and ands eor tst ") && insn->refers)
        cr_assert_eq(insn->refers, strtoull(last_number(operands), NULL, 0), "%s %s", name,
                     operands);
}

Test(decoder_arm64, what_may_be_probed_is_what_capstone_says)
{
    csh capstone;
    cr_assert_eq(cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone), CS_ERR_OK);
    cs_insn *known = cs_malloc(capstone);
    unsigned short seed[3] = {1, 2, 3};
    size_t stepped = 0, emulated = 0;
    for (int i = 0; i < WORDS_TRIED; i++) {
        uint32_t word = (uint32_t)jrand48(seed);
        const uint8_t *bytes = (const uint8_t *)&word;
        struct insn insn;
        bool decoded = decode(word, &insn);
        if (!cs_disasm_iter(capstone, &bytes, &(size_t){sizeof(word)}, &(uint64_t){ADDRESS}, known))
            continue;
        cr_assert(decoded, "%s %s", known->mnemonic, known->op_str);
        check_flow(known, &insn);
        if (insn.cost == PROBE_STEPPED)
            check_effects(known, &insn);
        else if (insn.flow == FLOW_NEXT && !strchr(known->op_str, '[') &&
                 !text_starts(known->mnemonic, "sys"))
            cr_assert_eq(written_by(known) & ~insn.writes, 0, "%s %s", known->mnemonic,
                         known->op_str);
        stepped += insn.cost == PROBE_STEPPED;
        emulated += insn.cost == PROBE_EMULATED;
    }
    cr_assert(stepped > WORDS_TRIED / 10 && emulated > WORDS_TRIED / 20);
    cs_free(known, 1);
    cs_close(&capstone);
}

Test(decoder_arm64, what_the_kernel_refuses_or_gets_wrong_is_unsafe)
{
    const uint32_t words[] = {0xd50323bf /* autiasp */,
                              0xd503233f /* paciasp */,
                              0xd503245f /* bti c */,
                              0xd65f0bff /* retaa */,
                              0x58000040 /* ldr x0, literal */,
                              0xc85f7c01 /* ldxr */,
                              0xc8027c01 /* stxr */,
                              0xd4000001 /* svc */,
                              0xd503203f /* yield */,
                              0xd63f03c0 /* blr x30 */,
                              0xd71f0801 /* braa */,
                              0xd4200000 /* brk */};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct insn insn;
        cr_assert(decode(words[i], &insn) && insn.cost == PROBE_UNSAFE, "%#x", words[i]);
    }
}

GCT_INLINE bool gct_host_read(__u64 address, __u32 size, __u64 *value)
{
    memcpy(value, (const void *)address, size);
    return true;
}

static void assert_taken(uint32_t word, const struct gct_thread *thread, bool expected)
{
    struct insn insn;
    cr_assert(decode(word, &insn));
    cr_assert_eq(gct_arch_holds(thread, insn.taken), expected, "%#x", word);
    cr_assert_neq(gct_arch_holds(thread, arch->opposite(insn.taken)), expected, "%#x", word);
}

Test(decoder_arm64, the_bpf_program_takes_a_branch_when_a_comparison_says_so)
{
    static struct gct_thread thread;
    const int64_t numbers[] = {INT64_MIN, -2, -1, 0, 1, 2, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(numbers) * COUNT_OF(numbers); i++) {
        int64_t a = numbers[i / COUNT_OF(numbers)], b = numbers[i % COUNT_OF(numbers)], difference;
        bool overflows = __builtin_sub_overflow(a, b, &difference);
        bool no_lower = (uint64_t)a >= (uint64_t)b;
        const bool holds[] = {a == b, no_lower, difference<0, overflows, (uint64_t)a>(uint64_t) b,
                              a >= b, a > b};
        thread.flag_state = 8U * (difference < 0) + 4U * (a == b) + 2U * no_lower + overflows;
        for (uint32_t condition = 0; condition < 2 * COUNT_OF(holds); condition++)
            assert_taken(0x54000020 | condition, &thread, holds[condition / 2] != (condition & 1));
    }
    thread.regs[7] = UINT64_C(1) << 33;
    assert_taken(0x34000027, &thread, true);  /* cbz w7 */
    assert_taken(0xb4000027, &thread, false); /* cbz x7 */
    assert_taken(0xb5000027, &thread, true);  /* cbnz x7 */
    assert_taken(0xb7080027, &thread, true);  /* tbnz x7, #33 */
    assert_taken(0x37080027, &thread, false); /* tbnz w7, #1 */
    cr_assert_not(gct_arch_holds(&thread, 0));
}

Test(decoder_arm64, an_outer_frames_return_address_is_found_along_the_frame_pointers)
{
    struct gct_thread thread = {0};
    const __u64 signature = 0x7bULL << 48;
    /* Three frames of four words. The middle one has its pair at the top. */
    __u64 stack[12] = {0}, found;
    stack[0] = (uintptr_t)&stack[6], stack[1] = 100;
    stack[6] = (uintptr_t)&stack[8], stack[7] = 200 | signature;
    thread.stack_pointer = thread.regs[GCT_FRAME_POINTER] = (uintptr_t)stack;
    thread.regs[GCT_LINK_REGISTER] = 50 | signature;

    cr_assert(gct_arch_saved_return_address(&thread, (uintptr_t)&stack[4], &found) && found == 100);
    cr_assert(gct_arch_saved_return_address(&thread, (uintptr_t)&stack[8], &found) && found == 200);
    cr_assert(gct_arch_saved_return_address(&thread, (uintptr_t)stack, &found) && found == 50);
    cr_assert_not(gct_arch_saved_return_address(&thread, (uintptr_t)stack - 16, &found));
}
