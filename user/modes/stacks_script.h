/* The part of --stacks that reads an interpreter's own frames. */
#pragma once

#include "base/set.h"
#include "gctrace/modes/stacks.h"
#include "modes/mode.h"
#include "runtimes/script.h"

/* Zeroed, it reads nothing. */
struct scripts {
    struct arena arena;
    struct script_reader reader;
    const char *failure; /* why the target's runtime has no frames after all */
    int map;
    uint32_t serial;
    struct set texts;
};

/* Gives the kernel the target's recipe, if its runtime has one. */
void scripts_begin(struct scripts *scripts, const struct mode_start *start);
/* The frames are in the arena. Their strings last, and equal ones are the same pointer. */
frame_vec scripts_read(struct scripts *scripts, struct arena *arena,
                       const struct gct_stack_event *event);
/* Why no script's frame should be shown, or NULL. */
const char *scripts_failure(const struct scripts *scripts);
void scripts_end(struct scripts *scripts);
