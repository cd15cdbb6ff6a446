#include "runtimes/go/convention.h"

#include "arch/arm64/registers.h"
#include "arch/known.h"
#include "arch/x86/registers.h"

const struct convention *go_convention(void)
{
    static const struct convention on_x86 = {
        .arguments = {RAX, RBX, RCX, RDI, RSI, R8}, .count = 6, .result = RAX, .task = R14};
    /* Its assembler makes long constants in X27, and a preempted goroutine makes them anew. */
    static const struct convention on_arm64 = {.arguments = {0, 1, 2, 3, 4, 5, 6, 7},
                                               .count = 8,
                                               .result = 0,
                                               .restarts = 1U << X27,
                                               .task = X28};
    return arch == &x86_arch ? &on_x86 : &on_arm64;
}
