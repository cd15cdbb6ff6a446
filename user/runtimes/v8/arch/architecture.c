#include "runtimes/v8/architecture.h"

#include "arch/known.h"

int v8_check_architecture(struct error *error)
{
    return arch == &x86_arch
               ? 0
               : fail(error, "gctrace can read this runtime's memory only on %s", x86_arch.name);
}
