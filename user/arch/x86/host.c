/* What only a gctrace that runs on x86-64 has. */
#include "arch/known.h"

const struct arch *arch = &x86_arch;

/*
 * In assembly, so that no compiler option puts an instruction in front. The second is a load,
 * because recent kernels emulate a move between registers.
 */
void gctrace_emulated_sample(void);
void gctrace_stepped_sample(void);
__asm__(".pushsection .text\n"
        "gctrace_emulated_sample: push %rbx; pop %rbx; ret\n"
        "gctrace_stepped_sample: mov (%rsp), %rax; ret\n"
        ".popsection");

const struct arch_sample arch_samples[] = {{gctrace_emulated_sample, 1100},
                                           {gctrace_stepped_sample, 4600}};
