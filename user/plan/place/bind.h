/* From an operand as a profile writes it to the registers and memory that it means at one spot. */
#pragma once

#include "plan/locate/locate.h"

int bind_operand(const struct operand_spec *spec, const struct spot *spot, enum moment at,
                 struct gct_operand *operand, struct error *error);
