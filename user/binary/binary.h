/* A program or library and all that is known about it. Each part is read on first use. */
#pragma once

#include "arch/arch.h"
#include "binary/dwarf/frames.h"
#include "binary/elf/debugfile.h"
#include "binary/elf/imports.h"
#include "binary/elf/stored.h"
#include "binary/elf/symbols.h"
#include "binary/traits.h"

/* The places in the code that may refer to an address. */
struct scan {
    uint64_t address;
    u64_vec places;
};

struct binary {
    struct arena arena;
    struct elf_file *file; /* borrowed */
    const struct debug_search *search;
    const struct traits *traits; /* of its main compiler; see binary_traits_at() */
    void *traits_data;           /* theirs to keep, in the arena */

    struct elf_file *debug, *shared_debug, *embedded_debug;
    const char *refused_debug; /* a debug file that was made for another build */
    bool stripped;             /* no symbol table was found, only the exported names */
    struct symbols symbols;
    struct frames frames;
    import_vec imports;
    Dwarf *dwarf, *shared_dwarf;
    bool has_debug, has_frames, has_imports, has_dwarf;

    VEC(struct code *) functions; /* decoded so far; see flow/code.h */
    VEC(struct scan) scans;       /* for references, so far */
    struct stored_addresses stored;
    u64_vec returning, not_returning;
    size_t instructions;
    uint64_t effort;
};

/* The file and the search must outlive the binary. */
void binary_init(struct binary *binary, struct elf_file *file, const struct debug_search *search,
                 const struct traits *traits);
void binary_release(struct binary *binary);

/*
 * Charges work whose amount the file controls to the file's budget. A step takes about as long as
 * decoding an instruction. False once the budget is spent, and the caller must then give up.
 */
bool binary_spend(struct binary *binary, uint64_t steps);
/* Fails if the answers so far cannot be trusted: a file was cut short, or analysis gave up. */
int binary_check(const struct binary *binary, struct error *error);

/* binary->symbols starts with the file's own tables. This adds those of its debug files. */
struct symbols *binary_symbols(struct binary *binary);
const struct frames *binary_frames(struct binary *binary);
const import_vec *binary_imports(struct binary *binary);
/* NULL if neither the file nor its debug file has usable DWARF. */
Dwarf *binary_dwarf(struct binary *binary);

/* The traits of the function around the address. A program in another language can contain C. */
const struct traits *binary_traits_at(struct binary *binary, uint64_t address);
/* The function, or the part of one, around the address. */
bool binary_range(struct binary *binary, uint64_t address, struct range *range);
/* False unless a whole instruction of the range starts at the address. Spends one step. */
bool binary_decode(struct binary *binary, struct range range, uint64_t address, struct insn *insn);

struct callee {
    uint64_t address;   /* 0 if it is in another file, or not known */
    const char *import; /* its name, if the call goes through the GOT */
};

/* Where a call or a jump leads. */
struct callee binary_callee(struct binary *binary, const struct insn *insn);
/* A name for messages: the function's, or the address in hex. */
const char *binary_describe(struct binary *binary, uint64_t address);
