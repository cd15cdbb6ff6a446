/* Walking DWARF's tree of entries safely, although a damaged file can make it a graph. */
#pragma once

#include <elfutils/libdw.h>

/* In a walk of a true tree, each entry lies after the one before. */
static inline bool die_advances(const Dwarf_Die *die, Dwarf_Die *last)
{
    if ((uintptr_t)die->addr <= (uintptr_t)last->addr)
        return false;
    *last = *die;
    return true;
}

/*
 * A sibling link can lead back into a subtree, which would make a recursive walk exponential. So
 * all levels of one walk share `last`, which starts zeroed, and no entry is visited twice.
 */
#define each_child(child, parent, last)                                                   \
    for (int more_ = dwarf_child(parent, child) == 0; more_ && die_advances(child, last); \
         more_ = dwarf_siblingof(child, child) == 0)

/* The unit at *offset, which starts at 0 and is moved on to the next. */
static inline bool dies_next_unit(Dwarf *dwarf, Dwarf_Off *offset, Dwarf_Die *unit)
{
    Dwarf_Off start = *offset;
    size_t header;
    return dwarf_nextcu(dwarf, start, offset, &header, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(dwarf, start + header, unit);
}
