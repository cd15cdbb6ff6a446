/* Random bytes rarely leave JSON valid, so most mutations replace or remove one value instead. */
#include <jansson.h>
#include <string.h>

#include "fuzz/input.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

struct slot {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
};

typedef VEC(struct slot) slot_vec;

static void list_slots(struct arena *arena, slot_vec *slots, json_t *parent)
{
    struct slot slot = {.parent = parent};
    json_array_foreach(parent, slot.index, slot.value) {
        vec_push(arena, slots, slot);
        list_slots(arena, slots, slot.value);
    }
    json_object_foreach(parent, slot.key, slot.value) {
        vec_push(arena, slots, slot);
        list_slots(arena, slots, slot.value);
    }
}

static size_t pick(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

static json_t *new_value(const slot_vec *slots, const json_t *old, unsigned *seed)
{
    static const char *const extremes[] = {"0",
                                           "1",
                                           "-1",
                                           "4294967296",
                                           "9223372036854775807",
                                           "\"18446744073709551615\"",
                                           "1e308",
                                           "null",
                                           "true",
                                           "false",
                                           "[]",
                                           "{}",
                                           "\"\"",
                                           "\"/\"",
                                           "\"a//b/\"",
                                           "\"\\u001b<\\n\\u202e%s\""};
    if (json_is_integer(old) && pick(seed, 2))
        return json_integer((INT64_MAX >> pick(seed, 64)) - (json_int_t)pick(seed, 2));
    if (pick(seed, 2))
        return json_loads(extremes[pick(seed, COUNT_OF(extremes))], JSON_DECODE_ANY, NULL);
    const json_t *other = slots->at[pick(seed, slots->len)].value;
    for (int i = 0; i < 16 && json_typeof(other) != json_typeof(old); i++)
        other = slots->at[pick(seed, slots->len)].value;
    return json_deep_copy(other);
}

static void change(const slot_vec *slots, unsigned *seed)
{
    struct slot slot = slots->at[pick(seed, slots->len)];
    if (slot.key)
        json_object_set_new(slot.parent, slot.key, new_value(slots, slot.value, seed));
    else if (pick(seed, 2))
        json_array_set_new(slot.parent, slot.index, new_value(slots, slot.value, seed));
    else if (pick(seed, 2))
        json_array_append_new(slot.parent, json_deep_copy(slot.value));
    else
        json_array_remove(slot.parent, slot.index);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct arena arena = {0};
    slot_vec slots = {0};
    json_t *root = pick(&seed, 4) ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    list_slots(&arena, &slots, root);
    if (slots.len)
        change(&slots, &seed);
    char *text = arena_alloc(&arena, max_size, 1);
    size_t length = slots.len ? json_dumpb(root, text, max_size, JSON_COMPACT) : 0;
    if (length && length <= max_size)
        memcpy(data, text, length);
    else
        length = LLVMFuzzerMutate(data, size, max_size);
    json_decref(root);
    arena_release(&arena);
    return length;
}
