#include "runtimes/v8/objects.h"

#include <sys/param.h>

#define LOWEST_OBJECT (1 << 16)
#define HIGHEST_OBJECT (1ULL << 52)
#define FUNCTION_TYPES 16
#define MOST_BACK_POINTERS 1024
#define MOST_PARTS 4096 /* of a string */

/* The bits of a string's type. */
#define SHAPE_BITS 7
#define UNCACHED 16
enum string_shape {
    FLAT = 0,
    JOINED = 1,
    EXTERNAL = 2,
    SLICED = 3,
    FORWARDED = 5,
};

/* With so many locals, a scope keeps their names in a table. */
#define MANY_LOCALS 75
#define NAME_WORDS 4

uint64_t v8_field(const struct v8 *v8, uint64_t object, uint64_t offset)
{
    return remote_word(v8->remote, v8_place(object, offset));
}

uint32_t v8_number(const struct v8 *v8, uint64_t object, uint64_t offset)
{
    uint64_t word = v8_field(v8, object, offset);
    return (uint32_t)word ?: (uint32_t)(word >> 32);
}

static bool may_be_object(uint64_t word)
{
    return (word & 5) == 1 && word > LOWEST_OBJECT && word < HIGHEST_OBJECT;
}

static uint64_t instance_type(const struct v8 *v8, uint64_t map)
{
    return remote_number(v8->remote, v8_place(map, v8->is.map_instance_type), sizeof(uint16_t));
}

uint64_t v8_type_in_map(const struct v8 *v8, uint64_t map)
{
    bool had_failed = v8->remote->failed;
    uint64_t its_map = may_be_object(map) ? v8_field(v8, map, 0) : 0;
    uint64_t type = may_be_object(its_map) && instance_type(v8, its_map) == v8->is.map_type
                        ? instance_type(v8, map)
                        : V8_NO_TYPE;
    v8->remote->failed = had_failed || !v8->remote->reads_left;
    return type;
}

uint64_t v8_type(const struct v8 *v8, uint64_t object)
{
    bool had_failed = v8->remote->failed;
    uint64_t map = may_be_object(object) ? v8_field(v8, object, 0) : 0;
    v8->remote->failed = had_failed;
    return v8_type_in_map(v8, map);
}

/* Characters of a string that are still to be found. */
struct string_part {
    uint64_t string, skipped, length;
};

bool v8_string_runs(struct arena *arena, const struct v8 *v8, uint64_t string, v8_run_vec *runs)
{
    const struct v8_facts *is = &v8->is;
    VEC(struct string_part) due = {0};
    vec_push(arena, &due, {string, 0, UINT32_MAX});
    for (size_t parts = 0; due.len && parts < MOST_PARTS; parts++) {
        struct string_part part = due.at[--due.len];
        uint64_t type = v8_type(v8, part.string), shape = type & SHAPE_BITS;
        if (type >= is->first_non_string || (shape == EXTERNAL && (type & UNCACHED)))
            return false;
        uint64_t data = v8_place(part.string, is->string_data),
                 length = remote_number(v8->remote, v8_place(part.string, is->string_length),
                                        sizeof(uint32_t));
        uint8_t width = type & V8_ONE_BYTE ? 1 : 2;
        part.length = MIN(part.length, length);
        if (shape == FLAT || shape == EXTERNAL) {
            data = shape == FLAT ? data : remote_word(v8->remote, data + V8_WORD);
            vec_push(arena, runs, {data + part.skipped * width, part.length, width});
            continue;
        }
        if (shape == JOINED)
            vec_push(arena, &due, {remote_word(v8->remote, data + V8_WORD), 0, UINT32_MAX});
        uint64_t skipped = shape == SLICED ? v8_number(v8, data, V8_WORD) : part.skipped;
        vec_push(arena, &due, {remote_word(v8->remote, data), skipped, part.length});
    }
    return !due.len && !v8->remote->failed;
}

/* One half of a pair gives three bytes that are no UTF-8, which reports then escape. */
static size_t put_character(char *to, uint32_t code)
{
    size_t more = code < 0x80 ? 0 : code < 0x800 ? 1 : 2;
    to[0] = (char)((more ? 0xff80U >> more : 0) | code >> 6 * more);
    for (size_t i = 1; i <= more; i++)
        to[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    return more + 1;
}

const char *v8_string(struct arena *arena, const struct v8 *v8, uint64_t string)
{
    v8_run_vec runs = {0};
    if (!v8_string_runs(arena, v8, string, &runs))
        return NULL;
    char text[JIT_MAX_NAME + 4];
    size_t length = 0;
    vec_each(run, &runs)
        for (uint64_t i = 0; i < run->length && length < JIT_MAX_NAME; i++)
            length += put_character(
                text + length,
                (uint32_t)remote_number(v8->remote, run->address + i * run->width, run->width));
    return v8->remote->failed ? NULL : arena_strndup(arena, text, length);
}

/* After its locals, a scope may have the function's own name, and then one that V8 has inferred. */
static const char *name_in_scope(struct arena *arena, const struct v8 *v8, uint64_t scope)
{
    uint64_t locals = v8_number(v8, scope, (1 + v8->is.scope_locals) * V8_WORD),
             first = 1 + v8->is.scope_variables + locals + (locals < MANY_LOCALS ? locals : 1);
    for (uint64_t i = first; i < first + NAME_WORDS; i++) {
        uint64_t word = v8_field(v8, scope, i * V8_WORD), type = v8_type(v8, word);
        const char *name = type < v8->is.first_non_string ? v8_string(arena, v8, word) : NULL;
        if (name && *name)
            return name;
        /* That is the start of the next object. */
        if (type == v8->is.map_type)
            break;
    }
    return "";
}

const char *v8_function_name(struct arena *arena, const struct v8 *v8, uint64_t shared)
{
    if (v8_type(v8, shared) != v8->is.shared_type)
        return NULL;
    uint64_t name = v8_field(v8, shared, v8->is.shared_name);
    return v8_type(v8, name) == v8->is.scope_type ? name_in_scope(arena, v8, name)
                                                  : v8_string(arena, v8, name) ?: "";
}

/* A map that was made from another points back to that, and the first has the constructor. */
static const char *constructor_name(struct arena *arena, const struct v8 *v8, uint64_t map)
{
    uint64_t type = v8->is.map_type;
    for (int i = 0; i < MOST_BACK_POINTERS && type == v8->is.map_type; i++) {
        map = v8_field(v8, map, v8->is.map_constructor);
        type = v8_type(v8, map);
    }
    const char *name = type - v8->is.function_type <= FUNCTION_TYPES
                           ? v8_function_name(arena, v8, v8_field(v8, map, v8->is.function_shared))
                           : NULL;
    return name && *name ? name : "Object";
}

const char *v8_map_name(struct arena *arena, const struct v8 *v8, uint64_t map)
{
    const struct v8_facts *is = &v8->is;
    uint64_t type = v8_type_in_map(v8, map);
    if (type == V8_NO_TYPE)
        return NULL;
    if (type < is->first_non_string)
        return (type & SHAPE_BITS) == JOINED   ? "(concatenated string)"
               : (type & SHAPE_BITS) == SLICED ? "(sliced string)"
                                               : "(string)";
    if (type - is->function_type <= FUNCTION_TYPES)
        return "(closure)";
    if (type >= is->proxy_type)
        return type == is->proxy_type ? "Proxy" : constructor_name(arena, v8, map);
    if (v8_is_context(is, type))
        return "(context)";
    if (type == is->number_type)
        return "(number)";
    return v8_is_array(is, type) ? "(array)" : V8_OWN_OBJECTS;
}
