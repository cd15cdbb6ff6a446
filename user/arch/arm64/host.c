/* What only a gctrace that runs on arm64 has. */
#include "arch/known.h"

const struct arch *arch = &arm64_arch;

/*
 * In assembly, so that no compiler option puts an instruction in front. They need no landing pad
 * for BTI: they are called only while a breakpoint is on them, and that counts as one.
 */
void gctrace_emulated_sample(void);
void gctrace_stepped_sample(void);
__asm__(".pushsection .text\n"
        ".balign 4\n"
        "gctrace_emulated_sample: adr x0, .; ret\n"
        "gctrace_stepped_sample: ldr x0, [sp]; ret\n"
        ".popsection");

/* No arm64 machine has been measured. These stand in only if calibration fails. */
const struct arch_sample arch_samples[] = {{gctrace_emulated_sample, 1100},
                                           {gctrace_stepped_sample, 4600}};
