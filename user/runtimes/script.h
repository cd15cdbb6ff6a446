/* From what the kernel copied by an interpreter's recipe to the script's frames. */
#pragma once

#include "binary/elf/elffile.h"
#include "runtimes/interpreter.h"

#define SCRIPT_MAX_FRAMES 256

struct script_reader {
    const struct interpreter *interpreter;
    const void *layout;
    struct gct_recipe recipe;
    uint64_t valid, invalid; /* stacks that had a script's frame, and that began with a bad one */
};

/* Innermost first. A stack that could not be read to its end has a last frame that says so. */
frame_vec script_read(struct arena *arena, struct script_reader *reader, struct bytes copied,
                      bool is_whole);
