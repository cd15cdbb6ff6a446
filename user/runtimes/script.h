/* From what the kernel copied by an interpreter's recipe to the script's frames. */
#pragma once

#include "binary/elf/elffile.h"
#include "runtimes/runtime.h"

#define SCRIPT_MAX_FRAMES 256

/* What a fetch of the recipe gave. After a copy, the number is that of the bytes. */
struct fetched {
    uint64_t number;
    const uint8_t *bytes;
};

struct script_reader {
    const struct runtime *runtime;
    const void *layout;
    struct gct_recipe recipe;
    uint64_t valid, invalid; /* stacks that had a script's frame, and that began with a bad one */
};

/* Innermost first. A stack that could not be read to its end has a last frame that says so. */
frame_vec script_read(struct arena *arena, struct script_reader *reader, struct bytes copied,
                      bool is_whole);

/* The number of `size` bytes in a copy, or 0 if the copy is too short. */
uint64_t fetched_number(const struct fetched *copy, size_t offset, size_t size);
/* What a fetch has copied as text, or NULL. */
const char *fetched_string(struct arena *arena, const struct fetched *text);

static inline struct gct_fetch fetch_load(uint8_t base, uint64_t offset, uint16_t size)
{
    return (struct gct_fetch){
        .kind = GCT_LOAD, .base = base, .offset = (int64_t)offset, .size = size};
}

static inline struct gct_fetch fetch_pointer(uint8_t base, uint64_t offset)
{
    return fetch_load(base, offset, sizeof(uint64_t));
}

static inline struct gct_fetch fetch_address(uint8_t base, uint64_t offset)
{
    return (struct gct_fetch){.kind = GCT_ADDRESS, .base = base, .offset = (int64_t)offset};
}

static inline struct gct_fetch fetch_text(uint8_t base, uint64_t offset)
{
    return (struct gct_fetch){.kind = GCT_TEXT, .base = base, .offset = (int64_t)offset};
}

/* Of `size` bytes, and `unit` more for each that the fetch `count` gave. */
static inline struct gct_fetch fetch_copy(uint8_t base, uint16_t size, uint8_t count, uint8_t unit)
{
    return (struct gct_fetch){
        .kind = GCT_COPY, .base = base, .size = size, .count = count, .unit = unit};
}
