#include <criterion/criterion.h>
#include <string.h>

#include "profile/catalog.h"

static struct catalog catalog;
static struct error error;

static void release(void)
{
    catalog_release(&catalog);
}

TestSuite(profile, .fini = release);

Test(profile, the_sample_of_format_1_loads_whole)
{
    const char *path = "tests/samples/profile-v1.yaml";

    cr_assert_eq(catalog_load(&catalog, &(string_vec){&path, 1, 1}, "sample", &error), 0, "%s",
                 error.what);
    const struct profile *profile = *catalog.profiles.at;

    cr_assert_eq(profile->rules.len, 8);
    cr_assert_eq(profile->rules.at->find.len, 4);
    cr_assert_eq(profile->rules.at->inside.len, 4);
    cr_assert_eq(profile->rules.at->role, GCT_ROLE_PAUSE);
}

Test(profile, an_operand_is_read_as_written)
{
    struct operand_spec spec;

    cr_assert(operand_parse("[[arg2+16] - 4]:i16", &spec));
    cr_assert_eq(spec.base, OPERAND_ARGUMENT);
    cr_assert_eq(spec.argument, 1);
    cr_assert_eq(spec.operand.offset, 16);
    cr_assert_eq(spec.operand.inner_offset, -4);
    cr_assert_eq(spec.operand.loads, 2);
    cr_assert(spec.operand.size == 2 && spec.operand.is_signed);
}

Test(profile, a_malformed_operand_is_refused)
{
    const char *mistakes[] = {"",        "arg0", "[arg1",      "arg1]",
                              "arg1:u7", "xmm0", "[[[arg1]]]", "ret 1"};
    struct operand_spec spec;

    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        cr_assert_not(operand_parse(mistakes[i], &spec), "%s", mistakes[i]);
}

Test(profile, a_rule_that_contains_itself_is_refused_with_its_line)
{
    const char *text =
        "name: a\ndetect: [{symbol: a}]\nprobes: &all\n  - {phase: a, inside: *all}\n";

    cr_assert_null(profile_parse("loop.yaml", text, strlen(text), &error));
    cr_assert(strstr(error.what, "loop.yaml:4"), "%s", error.what);
}

Test(profile, each_word_of_a_choice_has_its_own_value)
{
    const char *text =
        "name: a\ndetect: [{symbol: a}]\nprobes:\n"
        "  - {phase: a, role: stall, mode: types, optional: TRUE, outermost: False}\n"
        "  - {counter: b, find: [{string: b, use: callee, at: exit}, {call: c}]}\n";
    struct profile *profile = profile_parse("a.yaml", text, strlen(text), &error);

    cr_assert(profile, "%s", error.what);
    const struct rule *phase = &profile->rules.at[0];
    const struct alternative *find = profile->rules.at[1].find.at;
    cr_assert(phase->role == GCT_ROLE_STALL && phase->mode == MODE_TYPES);
    cr_assert(phase->optional && !phase->outermost);
    cr_assert(find[0].begin.use == USE_CALLEE && find[0].begin.at == MOMENT_EXIT);
    cr_assert(find[1].begin.use == USE_CALL && find[1].begin.at == MOMENT_ENTRY);
    profile_free(profile);
}

Test(profile, a_wrong_word_is_refused_with_the_right_ones)
{
    const char *text = "name: a\ndetect: [{symbol: a}]\nprobes: [{phase: a, mode: stacks}]\n";

    cr_assert_null(profile_parse("a.yaml", text, strlen(text), &error));
    cr_assert_str_eq(error.what, "a.yaml:3: \"stacks\" is not one of: always count alloc types");
}

Test(profile, a_count_of_the_runtime_is_found_in_exactly_one_way)
{
    const char *mistakes[][2] = {
        {"{variable: a, returned_by: b}", "a.yaml:3: expected exactly one of"},
        {"{resets: true}", "a.yaml:3: expected exactly one of"},
        {"{increment: a}", "a.yaml:3: \"increment\" and \"in\" go together"},
    };

    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const char *text =
            arena_printf(&catalog.arena,
                         "name: a\ndetect: [{symbol: a}]\nown_count: [%s]\nprobes: [{phase: a}]\n",
                         mistakes[i][0]);

        cr_assert_null(profile_parse("a.yaml", text, strlen(text), &error));
        cr_assert(strstr(error.what, mistakes[i][1]), "%s", error.what);
    }
}
