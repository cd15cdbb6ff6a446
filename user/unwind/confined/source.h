/*
 * Source lines and inlined calls of one binary, from DWARF. It has its own handles, because
 * binary_dwarf() hides the line tables.
 *
 * libdw must never open a file by itself, since the target wrote the path. So DWARF whose dwz file
 * was not found is not used, and no call here looks for a split unit (.dwo).
 */
#pragma once

#include "binary/binary.h"
#include "model/snapshot.h"

struct source;

/* NULL if there is no usable DWARF. The binary must outlive the result. */
struct source *source_open(struct binary *binary);
void source_free(struct source *source);

/* The call frame information in .debug_frame, or NULL. */
Dwarf_CFI *source_cfi(struct source *source);
/*
 * The frames at a link-time address, innermost first, or none. The last is the function that holds
 * the code, and is left without a name. The strings last as long as source and arena.
 */
frame_vec source_frames(struct source *source, struct arena *arena, uint64_t address);
