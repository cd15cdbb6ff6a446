/* A runtime is recognised in its own files, and in no others. */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "runtimes/collectors.h"
#include "support/toy.h"

SUITE(recognition);

/* "" if there is none. */
static const char *runtime_in(words arguments)
{
    const char *listed = run(words_join(GCTRACE("list", "-f", "json"), arguments)).out;

    return *listed ? string_at(parse_json(listed), "runtime") : "";
}

Test(recognition, in_every_program_of_a_system_only_the_runtimes_are)
{
    static const char *const own[][2] = {
        {"*/bin/chezscheme", "chez"}, {"*/bin/*racket", "chez"}, {"*/bin/mzscheme", "chez"},
        {"*/gracket", "chez"},        {"*/bin/petite", "chez"},  {"*/emacs-nox", "emacs"},
        {"*/beam.smp", "erlang"},     {"*/mono-sgen", "mono"},   {"*/bin/sbcl", "sbcl"},
        {"*/bin/*ocaml*", "ocaml"},   {"*/libR.so", "r"}};
    const char *root = cached("debian12-collectors/usr");
    const char *find = "find \"$0/bin\" \"$0/lib/erlang\" \"$0/lib/R\" -type f -size +8k "
                       "\\( -executable -o -name '*.so' \\)";
    size_t recognised = 0, others = 0;

    for (words file = words_from_lines(run_ok(WORDS("sh", "-c", find, root))); *file; file++) {
        const char *runtime = runtime_in(WORDS(*file));
        bool is_own = false;

        for (size_t i = 0; i < COUNT_OF(own); i++)
            is_own |= fnmatch(own[i][0], *file, 0) == 0 && text_equal(own[i][1], runtime);
        cr_expect(is_own || !*runtime, "%s is taken for %s", *file, runtime);
        recognised += is_own;
        others += !is_own;
    }
    cr_assert(recognised >= COUNT_OF(own) && others > 100, "%zu and %zu", recognised, others);
    cr_assert_str_empty(runtime_in(WORDS(gctrace_path())));
}

Test(recognition, a_program_that_only_has_their_words_or_calls_their_functions_is_none)
{
    const char *source = scratch_write(
        "mentions.c", "#include <stdio.h>\n"
                      "__attribute__((weak)) void R_gc(void), hs_init_ghc(void), S_do_gc(void);\n"
                      "int main(void) {\n"
                      "    puts(\"Garbage collecting...done\");\n"
                      "    puts(\"Why are we stopping a stopped world?\");\n"
                      "    if (R_gc) R_gc(), hs_init_ghc(), S_do_gc();\n"
                      "}\n");

    run_ok(WORDS("gcc", source, "-o", scratch_path("mentions")));
    cr_assert_str_empty(runtime_in(WORDS(scratch_path("mentions"))));
}

Test(recognition, a_string_is_looked_for_in_a_library_whose_name_the_profile_gives)
{
    const char *library = scratch_copy(TOY("-O2", "-shared", "-fPIC"), "libtoy.so.1");
    const char *profile = scratch_write(
        "profile.yaml",
        "name: toy\ndetect: [{string: \"toy: collecting\\n\", file: \"libtoy.so*\"}]\n"
        "probes: [{phase: collect, find: [{function: \"toy_coll*\"}]}]\n");
    const char *source = scratch_write("host.c", "int main(void) {}\n");

    for (words name = WORDS("libtoy.so.1", "libother.so.1"); *name; name++) {
        const char *copy = scratch_copy(library, format("libraries/%s", *name));

        run_ok(WORDS("gcc", source, "-Wl,--no-as-needed", format("-L%s", scratch_path("libraries")),
                     format("-l:%s", text_basename(copy)), "-Wl,-rpath,$ORIGIN/libraries", "-o",
                     scratch_path("host")));
        cr_assert_str_eq(runtime_in(WORDS("--profile", profile, scratch_path("host"))),
                         strstr(*name, "toy") ? "toy" : "");
    }
}
