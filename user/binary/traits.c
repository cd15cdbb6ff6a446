#include "binary/traits.h"

static const struct convention *c_convention(void)
{
    return &arch->c_convention;
}

const struct traits c_traits = {.convention = c_convention};
