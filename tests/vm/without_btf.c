#include "support/toy.h"

SUITE(without_btf);

#define HIDING_BTF                                                                                \
    WORDS("unshare", "--mount", "sh", "-c", "mount -t tmpfs none /sys/kernel/btf && exec \"$@\"", \
          "sh")

Test(without_btf, tracing_is_refused_before_the_command_runs)
{
    struct outcome outcome = run(words_join(HIDING_BTF, GCTRACE(TOY_PROFILE, "--", TOY("-O2"))));

    assert_status(outcome, 1);
    cr_assert_str_empty(outcome.out);
    assert_contains(outcome.err, "without BTF");
    assert_contains(outcome.err, "CONFIG_DEBUG_INFO_BTF");
}

Test(without_btf, check_names_what_is_missing)
{
    struct outcome outcome = run(words_join(HIDING_BTF, GCTRACE("check")));

    assert_status(outcome, 1);
    assert_contains(outcome.out, "without BTF");
    assert_contains(outcome.out, "cannot trace here");
}
