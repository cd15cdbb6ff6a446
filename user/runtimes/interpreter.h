/* What it takes to read one runtime's own structures: its script's frames, and its objects. */
#pragma once

#include "base/error.h"
#include "binary/flow/variable.h"
#include "gctrace/modes/recipe.h"
#include "model/snapshot.h"

/* A process that runs the interpreter. */
struct interpreted {
    const struct clue *clues; /* of its file, in the order that they were asked for */
    uint64_t bias;            /* to add to an address in that file */
    int memory;               /* a descriptor to read it by */
};

/* What a step of the recipe gave. After a copy, the number is that of the bytes. */
struct step_value {
    uint64_t number;
    const uint8_t *bytes;
};

enum frame_reading {
    FRAME_SHOWN,
    FRAME_HIDDEN,  /* it is not the script's */
    FRAME_INVALID, /* it is not what the layout says, so nothing beyond it can be trusted */
};

struct live_type {
    const char *name;
    uint64_t count;
};

typedef VEC(struct live_type) live_vec;

struct interpreter {
    const char *runtime, *language;
    const char *const *clue_names; /* symbols; NULL ends them */

    /* Fills in a zeroed recipe, and returns what read_frame() needs; or NULL after an error. */
    const void *(*prepare)(struct arena *arena, const struct interpreted *process,
                           struct gct_recipe *recipe, struct error *error);
    /* The values are by step, and are the target's to choose. The strings go in the arena. */
    enum frame_reading (*read_frame)(struct arena *arena, const void *layout,
                                     const struct step_value *values, struct source_frame *frame);
    /*
     * Counts objects while the process runs, and fails if they moved too much, or soon after
     * *give_up is set. The code E2BIG means that there are too many. It runs on a thread of its
     * own. May be NULL.
     */
    int (*count_live)(struct arena *arena, const struct interpreted *process,
                      const _Atomic bool *give_up, live_vec *types, struct error *error);
};

/* NULL for a runtime that has none. */
const struct interpreter *interpreter_of(const char *runtime);

bool interpreted_read(const struct interpreted *process, uint64_t address, void *to, size_t size);
/* The address of a clue's variable, or of the first pointer on the way to it; 0 if it has none. */
uint64_t interpreted_address(const struct interpreted *process, size_t clue);

/* The number of `size` bytes in a copy, or 0 if the copy is too short. */
uint64_t step_number(const struct step_value *copy, size_t offset, size_t size);
/* What a step has copied as text, or NULL. */
const char *step_string(struct arena *arena, const struct step_value *text);

static inline struct gct_step step_load(uint8_t base, uint64_t offset, uint16_t size)
{
    return (struct gct_step){
        .kind = GCT_LOAD, .base = base, .offset = (int64_t)offset, .size = size};
}

static inline struct gct_step step_pointer(uint8_t base, uint64_t offset)
{
    return step_load(base, offset, sizeof(uint64_t));
}

static inline struct gct_step step_address(uint8_t base, uint64_t offset)
{
    return (struct gct_step){.kind = GCT_ADDRESS, .base = base, .offset = (int64_t)offset};
}

static inline struct gct_step step_text(uint8_t base, uint64_t offset)
{
    return (struct gct_step){.kind = GCT_TEXT, .base = base, .offset = (int64_t)offset};
}

/* Of `size` bytes, and `unit` more for each that the step `count` gave. */
static inline struct gct_step step_copy(uint8_t base, uint16_t size, uint8_t count, uint8_t unit)
{
    return (struct gct_step){
        .kind = GCT_COPY, .base = base, .size = size, .count = count, .unit = unit};
}
