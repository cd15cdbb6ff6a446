#include "runtimes/go/convention.h"

#include "arch/x86/x86.h"

const struct convention go_convention = {
    .arguments = {RAX, RBX, RCX, RDI, RSI, R8}, .count = 6, .result = RAX, .task = R14};
