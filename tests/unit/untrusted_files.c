/* Files that the parser deals with by itself. Those that end it are in inspection.c. */
#include <criterion/criterion.h>
#include <dwarf.h>
#include <string.h>
#include <unistd.h>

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

Test(untrusted_files, a_file_that_is_cut_short_says_so)
{
    load_long_text();
    cr_assert_eq(binary_check(&binary, &error), 0);
    cr_assert_eq(ftruncate(binary.file->fd, (off_t)binary.file->image.size - 1), 0);
    cr_assert_eq(binary_check(&binary, &error), -1);
    cr_assert(strstr(error.what, "/program was cut short"));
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

    cr_assert_eq(name_match(small, "f(A, A<A<int, int>, A<int, int> >)"), NAME_EQUALS);
    cr_assert_str_eq(name_demangle(&arena, huge), huge);
}

Test(untrusted_files, a_d_name_with_references_to_earlier_types_is_demangled)
{
    cr_assert_str_eq(name_demangle(&arena, "_D1fFHiiHQeQgHQgQiHQgQiZv"), "f");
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
