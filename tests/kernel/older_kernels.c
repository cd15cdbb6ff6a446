/* Kernels that lack some BPF helpers. This one stands in for them, so its verifier is still newer.
 */
#include <linux/bpf.h>
#include <stdlib.h>

#include "support/toy.h"

SUITE(older_kernels);

#define LAST_OF_5_15 BPF_FUNC_task_pt_regs

static words gctrace_with(const char *variable, int helper)
{
    const char *shim = compile_fixture("older_kernel.c", WORDS("gcc", "-shared", "-fPIC"));

    return words_join(NULL, WORDS("env", format("LD_PRELOAD=%s", shim),
                                  format("%s=%d", variable, helper), gctrace_path(), TOY_PROFILE));
}

static const char *refusal(words gctrace, const char *option)
{
    struct outcome outcome = run(words_join(gctrace, WORDS(option, "--", TOY("-O2"))));

    assert_status(outcome, 1);
    cr_assert_str_empty(outcome.out);
    return outcome.err;
}

Test(older_kernels, the_helpers_of_5_15_are_enough_to_trace)
{
    const char *file = scratch_path("out.json");
    struct child *toy = workload_start(words_join(
        gctrace_with("LAST_HELPER", LAST_OF_5_15),
        WORDS("--events", "--sample", "--max-overhead=none", "-o", file, "--", TOY("-O2"))));
    json_t *oracle = workload_work(toy, 1);

    assert_status(child_finish(toy), 0);
    assert_toy_collections(only_process(parse_json(read_text(file))), oracle);
}

Test(older_kernels, only_the_modes_that_loop_are_refused_there)
{
    for (words option = WORDS("--stacks", "--types", "--alloc"); *option; option++) {
        const char *message = refusal(gctrace_with("LAST_HELPER", LAST_OF_5_15), *option);

        assert_contains(message, format("%s needs the BPF helper bpf_loop", *option));
        assert_contains(message, "Linux 5.17");
    }
}

Test(older_kernels, an_older_one_is_told_which_helper_it_lacks)
{
    const char *message =
        refusal(gctrace_with("LAST_HELPER", BPF_FUNC_get_attach_cookie - 1), "-v");

    assert_contains(message, "bpf_get_attach_cookie");
    assert_contains(message, "Linux 5.15");
}

Test(older_kernels, a_verifiers_refusal_is_a_clear_error)
{
    const char *message = refusal(gctrace_with("LACKING_HELPER", BPF_FUNC_ktime_get_ns), "-v");

    assert_contains(message, "refuses them");
    assert_contains(message, "GCTRACE_DEBUG=1");
    assert_lacks(message, "libbpf");
}
