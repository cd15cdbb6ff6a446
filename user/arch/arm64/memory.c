/* Describes arm64's loads and stores. */
#include "arch/arm64/arm64.h"

/* How an access uses its offset. */
enum indexing {
    OFFSET,
    POST_INDEX, /* it accesses the base, and then adds the offset to it */
    UNPRIVILEGED,
    PRE_INDEX,
};

static bool is_vector(uint32_t word)
{
    return field(word, 26, 1);
}

/* The general register in a field of the data, or GCT_REG_NONE. */
static uint8_t data_register(uint32_t word, unsigned lowest)
{
    return is_vector(word) ? GCT_REG_NONE : or_zero((uint8_t)field(word, lowest, 5));
}

/* Returns the memory that it accesses, and notes what it does to its base. */
static struct gct_operand access(uint32_t word, enum indexing indexing, int64_t offset,
                                 unsigned size, struct insn *insn)
{
    if (indexing == POST_INDEX || indexing == PRE_INDEX) {
        insn->writes |= register_bit(rn(word));
        insn->stack_delta = rn(word) == XSP ? (int32_t)offset : 0;
    }
    return (struct gct_operand){.reg = rn(word),
                                .offset = indexing == POST_INDEX ? 0 : offset,
                                .loads = 1,
                                .size = (uint8_t)size};
}

static void load(uint8_t to, struct gct_operand memory, bool is_signed, struct insn *insn)
{
    insn->loaded = memory;
    if (to != GCT_REG_NONE && !insn->writes) {
        insn->destination = to;
        insn->source = memory;
        insn->source.is_signed = is_signed;
    }
    insn->writes |= register_bit(to);
}

static void store(uint8_t from, struct gct_operand memory, struct insn *insn)
{
    insn->stores = true;
    insn->stored = memory;
    insn->stored_register = memory.size ? from : GCT_REG_NONE;
}

/* The kernel refuses a probe on a load of a literal, or gets it wrong. */
static void describe_literal(uint32_t word, struct insn *insn)
{
    enum {
        WORD,
        DOUBLE,
        SIGNED_OR_QUAD,
        PREFETCH
    } form = field(word, 30, 2);
    if (form == PREFETCH)
        return;
    insn->refers = ahead(insn->address, word, 5, 19);
    insn->reads_literal = true;
    load(data_register(word, 0),
         (struct gct_operand){.reg = GCT_REG_BIAS,
                              .offset = (int64_t)insn->refers,
                              .loads = 1,
                              .size = (uint8_t)(4U << (is_vector(word) ? form : form & 1))},
         form == SIGNED_OR_QUAD, insn);
}

/* Exclusive, ordered and compare-and-swap instructions. */
static void describe_ordered(uint32_t word, struct insn *insn)
{
    bool is_ordered = field(word, 23, 1), loads = field(word, 22, 1), has_two = field(word, 21, 1);
    struct gct_operand memory = access(word, OFFSET, 0, 1U << field(word, 30, 2), insn);
    register_set status = register_bit(or_zero(rm(word)));
    if (has_two && (is_ordered || !(word >> 31))) { /* cas, casp */
        insn->stores = true;
        insn->writes = is_ordered ? status : (status | status << 1) & ~register_bit(XSP);
        return;
    }
    if (!is_ordered)
        insn->exclusive = loads ? EXCLUSIVE_LOAD : EXCLUSIVE_STORE;
    if (has_two)
        memory = (struct gct_operand){0};
    if (loads) {
        insn->writes = has_two ? register_bit(data_register(word, 10)) : 0;
        load(data_register(word, 0), memory, false, insn);
    } else {
        insn->writes = is_ordered ? 0 : status;
        store(is_ordered ? data_register(word, 0) : GCT_REG_NONE, memory, insn);
    }
}

static void describe_pair(uint32_t word, struct insn *insn)
{
    bool loads = field(word, 22, 1);
    bool is_tagged = fits(word, 0xc4400000, 0x40000000); /* stgp */
    unsigned size = is_tagged ? 16 : 4U << (is_vector(word) ? field(word, 30, 2) : word >> 31);
    struct gct_operand memory =
        access(word, field(word, 23, 2), signed_field(word, 15, 7) * size, 2 * size, insn);
    if (loads)
        insn->writes |=
            register_bit(data_register(word, 0)) | register_bit(data_register(word, 10));
    else
        store(GCT_REG_NONE, memory, insn);
    insn->cost = is_tagged ? PROBE_UNSAFE : PROBE_STEPPED;
}

/* ldadd, swp, ldapr, and the loads that authenticate their pointer. */
static void describe_atomic(uint32_t word, struct insn *insn)
{
    struct gct_operand memory = access(word, OFFSET, 0, 1U << field(word, 30, 2), insn);
    if (fits(word, 0x3ffffc00, 0x38bfc000)) { /* ldapr */
        load(data_register(word, 0), memory, false, insn);
        return;
    }
    bool authenticates = field(word, 10, 1);
    insn->writes = register_bit(data_register(word, 0)) |
                   (authenticates && field(word, 11, 1) ? register_bit(rn(word)) : 0);
    if (!authenticates)
        store(GCT_REG_NONE, memory, insn);
}

static void describe_single(uint32_t word, struct insn *insn)
{
    uint32_t scale = field(word, 30, 2), operation = field(word, 22, 2);
    if (is_vector(word)) {
        scale |= (operation & 2) << 1;
        operation &= 1;
    }
    struct gct_operand memory = {0}; /* with an index register, no operand can say it */
    if (field(word, 24, 1))
        memory = access(word, OFFSET, field(word, 10, 12) << scale, 1U << scale, insn);
    else if (!field(word, 21, 1))
        memory = access(word, field(word, 10, 2), signed_field(word, 12, 9), 1U << scale, insn);

    bool prefetches = operation == 2 && scale == 3;
    if (!operation)
        store(data_register(word, 0), memory, insn);
    else if (!prefetches)
        load(data_register(word, 0), memory, operation > 1, insn);
    insn->cost = prefetches ? PROBE_UNSAFE : PROBE_STEPPED;
}

void arm64_describe_memory(uint32_t word, struct insn *insn)
{
    if (fits(word, 0x3b000000, 0x18000000)) {
        describe_literal(word, insn);
    } else if (fits(word, 0x3f000000, 0x08000000)) {
        describe_ordered(word, insn);
    } else if (fits(word, 0x3a000000, 0x28000000)) {
        describe_pair(word, insn);
    } else if (fits(word, 0x3b200000, 0x38200000) && field(word, 10, 2) != 2) {
        describe_atomic(word, insn);
    } else if (fits(word, 0x3a000000, 0x38000000)) {
        describe_single(word, insn);
    } else if (fits(word, 0xbe000000, 0x0c000000)) { /* several vectors */
        insn->stores = !field(word, 22, 1);
        insn->writes = field(word, 23, 1) ? register_bit(rn(word)) : 0;
    } else { /* tags, and the copying of memory: anything that they name may change */
        insn->stores = true;
        insn->slow = fits(word, 0x3b200c00, 0x19000400);
        insn->writes = register_bit(rn(word)) | register_bit(or_zero(rd(word))) |
                       register_bit(or_zero(rm(word)));
    }
}
