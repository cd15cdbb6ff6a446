/* Files that would crash gctrace, or cost it unbounded time or memory. */
#include <criterion/criterion.h>
#include <dwarf.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/elf/names.h"
#include "binary/flow/inlines.h"
#include "profile/profile.h"
#include "unit/crafted.h"
#include "unit/planner_fixture.h"

static struct arena arena;
static struct binary binary;
static struct error error;

static void release(void)
{
    struct elf_file *file = binary.file;
    if (file)
        binary_release(&binary);
    elf_file_free(file);
    fixture_release();
    arena_release(&arena);
}

TestSuite(untrusted_files, .fini = release, .timeout = 120);

static void load(int fd)
{
    static const struct debug_search nowhere = {.root = -1};
    binary_init(&binary, crafted_open(fd), &nowhere, &c_traits);
}

static void load_long_text(void)
{
    static char text[65536];
    memset(text, 'x', sizeof(text));
    load(craft({.name = ".rodata", text, sizeof(text)}));
}

Test(untrusted_files, a_file_that_is_cut_short_reads_as_zeros_and_says_so)
{
    load_long_text();
    cr_assert_eq(binary_check(&binary, &error), 0);
    cr_assert_eq(*elf_file_bytes(binary.file, CRAFTED_FIRST + 30000).at, 'x');

    cr_assert_eq(ftruncate(binary.file->fd, 0), 0);
    cr_assert_eq(*(const volatile uint8_t *)elf_file_bytes(binary.file, CRAFTED_FIRST + 30000).at,
                 0);
    cr_assert_null(elf_file_section(binary.file, ".rodata", &(GElf_Shdr){0}));
    /* As when a copy over the file has finished. */
    cr_assert_eq(ftruncate(binary.file->fd, (off_t)binary.file->image.size), 0);
    cr_assert_eq(binary_check(&binary, &error), -1);
    cr_assert(strstr(error.what, "/program was cut short"));
}

Test(untrusted_files, a_bus_error_in_another_mapping_is_still_fatal, .signal = SIGBUS)
{
    signal(SIGBUS, SIG_DFL); /* not the sanitizer's handler */
    load_long_text();
    const volatile char *empty = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, memfd_create("empty", 0), 0);
    (void)*empty;
}

static void assert_refused(int fd, const char *reason)
{
    cr_assert_null(elf_file_open(fd, "/program", &error));
    cr_assert(strstr(error.what, reason), "%s", error.what);
}

Test(untrusted_files, an_enormous_sparse_file_is_refused)
{
    int fd = craft({.name = ".text", "x", 1});
    cr_assert_eq(ftruncate(fd, (off_t)1 << 40), 0);
    assert_refused(fd, "more than 8 GiB");
}

Test(untrusted_files, too_many_sections_are_refused)
{
    int fd = craft({.name = ".text", "x", 1});
    cr_assert_eq(pwrite(fd, &(uint16_t){60000}, 2, offsetof(Elf64_Ehdr, e_shnum)), 2);
    assert_refused(fd, "more than 4096 sections");
}

static bool has_dwarf_of_zeros(size_t size)
{
    uLongf packed_size = size / 100 + 100;
    Elf64_Chdr *packed = arena_alloc(&arena, sizeof(*packed) + packed_size, 1);
    *packed = (Elf64_Chdr){.ch_type = ELFCOMPRESS_ZLIB, .ch_size = size, .ch_addralign = 1};
    cr_assert_eq(compress((Bytef *)(packed + 1), &packed_size, arena_alloc(&arena, size, 1), size),
                 Z_OK);
    struct elf_file *file = crafted_open(craft(
        {.name = ".debug_info", packed, sizeof(*packed) + packed_size, .flags = SHF_COMPRESSED}));
    Dwarf *dwarf = elf_file_dwarf(file);
    bool opened = dwarf;
    dwarf_end(dwarf);
    elf_file_free(file);
    return opened;
}

Test(untrusted_files, a_section_that_inflates_out_of_proportion_counts_as_absent)
{
    cr_assert(has_dwarf_of_zeros(1 << 20));
    cr_assert_not(has_dwarf_of_zeros(32 << 20));
}

/* The frame of a function whose FDE has this program, after a CIE that says register 7 + 8. */
static struct frame frame_after(const void *program, size_t size)
{
    struct __attribute__((packed)) {
        uint32_t cie_length, cie_id;
        uint8_t cie[8];
        uint32_t fde_length, cie_distance;
        uint64_t start, length;
        uint8_t program[256];
    } section = {12, 0, {1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8}, 276, 20, CRAFTED_FIRST, 1, {0}};
    memcpy(section.program, program, size);
    struct elf_file *file = crafted_open(
        craft({.name = ".text", "x", 1}, {.name = ".eh_frame", &section, sizeof(section)}));
    struct frames frames;
    frames_init(&frames, &arena, file);
    struct frame frame = frames_at(&frames, CRAFTED_FIRST);
    frames_release(&frames);
    elf_file_free(file);
    return frame;
}

Test(untrusted_files, a_frame_program_that_asks_for_much_memory_is_not_run)
{
    const uint8_t ordinary[] = {DW_CFA_remember_state, DW_CFA_undefined, 3, DW_CFA_def_cfa_offset,
                                24};
    const uint8_t millions_of_registers[] = {DW_CFA_undefined, 0xff, 0xff, 0x7f};
    uint8_t many_copies[200];
    memset(many_copies, DW_CFA_remember_state, sizeof(many_copies));

    cr_assert_eq(frame_after(ordinary, sizeof(ordinary)).offset, 24);
    cr_assert_eq(frame_after(millions_of_registers, sizeof(millions_of_registers)).reg,
                 GCT_REG_NONE);
    cr_assert_eq(frame_after(many_copies, sizeof(many_copies)).reg, GCT_REG_NONE);
}

static bool has_debug_frames(const void *program, size_t size)
{
    struct __attribute__((packed)) {
        uint32_t cie_length, cie_id;
        uint8_t cie[8];
        uint32_t fde_length, cie_offset;
        uint64_t start, length;
        uint8_t program[8];
    } section = {12, UINT32_MAX, {1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8}, 28, 0, CRAFTED_FIRST,
                 1,  {0}};
    memcpy(section.program, program, size);
    struct elf_file *file =
        crafted_open(craft({.name = ".debug_frame", &section, sizeof(section)}));
    Dwarf *dwarf = elf_file_dwarf(file);
    bool usable = frames_for_debuggers(file, dwarf);
    dwarf_end(dwarf);
    elf_file_free(file);
    return usable;
}

Test(untrusted_files, the_frames_for_debuggers_have_the_same_limits)
{
    const uint8_t ordinary[] = {DW_CFA_undefined, 3};
    const uint8_t millions_of_registers[] = {DW_CFA_undefined, 0xff, 0xff, 0x7f};

    cr_assert(has_debug_frames(ordinary, sizeof(ordinary)));
    cr_assert_not(has_debug_frames(millions_of_registers, sizeof(millions_of_registers)));
}

/* The mangled parameter A<A<int, int>, A<int, int>> for 2 levels, and so on. */
static const char *doubling_cpp_type(int levels)
{
    const char *type = "S_IiiE";
    for (int i = 0; i < levels - 1; i++)
        type = arena_printf(&arena, "S_I%sS%s%c_E", type, i < 36 ? "" : "1",
                            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i % 36]);
    return type;
}

Test(untrusted_files, a_cpp_name_that_doubles_at_each_level_stays_mangled)
{
    const char *small = arena_printf(&arena, "_Z1f1A%s", doubling_cpp_type(2));
    const char *huge = arena_printf(&arena, "_Z1f1A%s", doubling_cpp_type(60));
    const char *in_pack = arena_printf(&arena, "_Z1f1ADp%s", doubling_cpp_type(60));

    cr_assert_eq(name_match(small, "f(A, A<A<int, int>, A<int, int> >)"), NAME_EQUALS);
    cr_assert_str_eq(name_demangle(&arena, huge), huge);
    cr_assert_str_eq(name_demangle(&arena, in_pack), in_pack);
}

/* Each parameter is an associative array whose keys and values are the parameter before. */
static const char *doubling_d_name(int levels)
{
    const char *name = "_D1fFHiiHQeQg";
    for (int i = 2; i < levels; i++)
        name = arena_printf(&arena, "%sHQgQi", name);
    return arena_printf(&arena, "%sZv", name);
}

Test(untrusted_files, a_d_name_that_doubles_at_each_level_stays_mangled)
{
    cr_assert_str_eq(name_demangle(&arena, doubling_d_name(4)), "f");
    cr_assert_str_eq(name_demangle(&arena, doubling_d_name(60)), doubling_d_name(60));
}

Test(untrusted_files, sibling_links_into_their_own_subtree_are_walked_once)
{
    enum {
        BLOCKS = 100
    };
    static const uint8_t abbreviations[] = {1,
                                            DW_TAG_compile_unit,
                                            1,
                                            DW_AT_low_pc,
                                            DW_FORM_addr,
                                            0,
                                            0,
                                            2,
                                            DW_TAG_lexical_block,
                                            1,
                                            DW_AT_sibling,
                                            DW_FORM_ref4,
                                            0,
                                            0,
                                            3,
                                            DW_TAG_inlined_subroutine,
                                            0,
                                            DW_AT_name,
                                            DW_FORM_string,
                                            DW_AT_low_pc,
                                            DW_FORM_addr,
                                            DW_AT_high_pc,
                                            DW_FORM_data1,
                                            0,
                                            0,
                                            0};
    struct __attribute__((packed)) unit {
        uint32_t length;
        uint16_t version;
        uint32_t abbreviations;
        uint8_t address_size, code;
        uint64_t low;
        struct __attribute__((packed)) {
            uint8_t code;
            uint32_t sibling;
        } blocks[BLOCKS];
        uint8_t call_code, call_name[2];
        uint64_t call_start;
        uint8_t call_size, end[8];
    } unit = {sizeof(unit) - 4, 4, 0, 8, 1, 0, {{0}}, 3, "f", CRAFTED_FIRST, 1, {0}};
    for (size_t i = 0; i < BLOCKS; i++) {
        unit.blocks[i].code = 2;
        unit.blocks[i].sibling =
            (uint32_t)(offsetof(struct unit, blocks) + (i + 1) * sizeof(*unit.blocks));
    }
    load(craft({.name = ".debug_info", &unit, sizeof(unit)},
               {.name = ".debug_abbrev", abbreviations, sizeof(abbreviations)}));

    u64_vec copies = inlines_copies(&arena, &binary, "f");
    cr_assert_eq(copies.len, 1);
    cr_assert_eq(*copies.at, CRAFTED_FIRST);
}

Test(untrusted_files, analysis_gives_up_on_millions_of_jump_table_edges_and_says_so)
{
    struct binary *switches = load_fixture("many_switches");
    code_at(switches, label_address("entry"), &error);
    cr_assert_eq(binary_check(switches, &error), -1);
    cr_assert(strstr(error.what, "more work to analyse"));
}

Test(untrusted_files, a_profile_with_too_many_anchors_is_refused)
{
    const char *text = "";
    for (int i = 0; i < 1001; i++)
        text = arena_printf(&arena, "%s- &a%d x\n", text, i);

    cr_assert_null(profile_parse("many.yaml", text, strlen(text), &error));
    cr_assert_str_eq(error.what, "many.yaml:1001: more than 1000 anchors");
}
