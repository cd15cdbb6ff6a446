/* The verifier gives up after a million instructions, and how many it needs differs by kernel. */
#include <stdlib.h>

#include "support/toy.h"

SUITE(verifier);

#define VERIFIER_LIMIT 1000000

Test(verifier, no_program_takes_a_fifth_of_its_limit)
{
    struct child *tracer = tracer_attach(workload_start(WORDS(TOY("-O2"))), WORDS(TOY_PROFILE));
    const char *script = "cat /proc/$0/fdinfo/* | sed -n 's/^verified_insns://p'";
    words counts = words_from_lines(run_ok(WORDS("sh", "-c", script, format("%d", tracer->pid))));

    cr_assert(*counts, "gctrace has no program open");
    for (; *counts; counts++)
        cr_assert_lt(strtoul(*counts, NULL, 10), VERIFIER_LIMIT / 5, "it took%s", *counts);
}
