#include "binary/traits.h"

const struct traits c_traits = {.convention = &arch.c_convention};
