#include "base/text.h"
#include "unit/example.h"

TestSuite(text, .fini = example_release);

Test(text, what_could_drive_a_terminal_is_escaped)
{
    cr_assert_str_eq(text_printable(&example.arena, "a\033[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
    cr_assert_str_eq(text_printable(&example.arena, "\xc2\x9b"), "\\xc2\\x9b");
    const char override[] = {'\xe2', '\x80', '\xae', 0};
    cr_assert_str_eq(text_printable(&example.arena, override), "\\xe2\\x80\\xae");
}

Test(text, valid_utf8_is_kept)
{
    cr_assert_str_eq(text_printable(&example.arena, "é漢😀"), "é漢😀");
    cr_assert_str_eq(text_valid(&example.arena, "a\n\033"), "a\n\033");
}

Test(text, overlong_surrogate_oversized_and_cut_sequences_are_invalid)
{
    cr_assert_str_eq(text_valid(&example.arena, "\xc0\xaf"), "\\xc0\\xaf");
    cr_assert_str_eq(text_valid(&example.arena, "\xed\xa0\x80"), "\\xed\\xa0\\x80");
    cr_assert_str_eq(text_valid(&example.arena, "\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");
    cr_assert_str_eq(text_valid(&example.arena, "\xe6\xbc"), "\\xe6\\xbc");
}

Test(text, escaping_again_changes_nothing)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char raw[9] = "";
        for (size_t i = 0; i < sizeof(raw) - 1; i++)
            raw[i] = (char)(next_random(&seed) % 255 + 1);
        const char *once = text_printable(&example.arena, raw);
        cr_assert_str_eq(text_printable(&example.arena, once), once);
        cr_assert_str_eq(text_printable(&example.arena, text_valid(&example.arena, raw)), once);
    }
}

Test(text, fitting_counts_columns_and_keeps_characters_whole)
{
    cr_assert_eq(text_width("aé漢"), 4);
    cr_assert_str_eq(text_fit(&example.arena, "abcdef", 6), "abcdef");
    cr_assert_str_eq(text_fit(&example.arena, "abcdefg", 6), "abc...");
    cr_assert_str_eq(text_fit(&example.arena, "漢漢漢漢", 6), "漢...");
}

Test(text, widths_are_those_of_the_unicode_standard)
{
    cr_assert_eq(text_width("e\u0301"), 1, "a combining accent takes no column");
    cr_assert_eq(text_width("\u231a"), 2, "an emoji among the narrow symbols");
    cr_assert_eq(text_width("\U0001f700"), 1, "a narrow symbol among the emoji");
    cr_assert_str_eq(text_fit(&example.arena, "e\u0301abcd", 4), "e\u0301...");
}

Test(text, null_sorts_first)
{
    cr_assert(text_order(NULL, "") < 0 && text_equal(NULL, NULL) && !text_equal("", NULL));
}
