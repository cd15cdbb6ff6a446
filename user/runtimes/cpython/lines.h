/* CPython's tables from a place in the bytecode to a line. Their format changed in 3.10 and 3.11.
 */
#pragma once

#include "binary/elf/elffile.h"

/* `place` counts bytes. Gives 0 for code that has no line, or that the table does not reach. */
uint32_t cpython_line(unsigned minor, struct bytes table, uint32_t first_line, uint64_t place);
/* The same for a table that was cut short. Only 3.9's cannot tell that by itself. */
static inline bool cpython_needs_whole_table(unsigned minor)
{
    return minor < 10;
}
