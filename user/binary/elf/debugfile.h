/* Finds the files with a binary's symbols and DWARF. Their build id or checksum must match. */
#pragma once

#include "binary/elf/debug_search.h"
#include "binary/elf/elffile.h"

/*
 * By build id and by debuglink: in the given directories, the target's root and /usr/lib/debug;
 * then from debuginfod if DEBUGINFOD_URLS is set. The path of a file that was refused goes to
 * *refused.
 */
struct elf_file *debug_file_find(struct arena *arena, const struct elf_file *binary,
                                 const struct debug_search *search, const char **refused);
/* The file that dwz moved shared DWARF into. *needed says whether this DWARF refers to one. */
struct elf_file *debug_file_find_shared(const struct elf_file *dwarf,
                                        const struct debug_search *search, bool *needed);
/* The MiniDebugInfo inside the binary: a compressed symbol table. */
struct elf_file *debug_file_embedded(const struct elf_file *binary);
