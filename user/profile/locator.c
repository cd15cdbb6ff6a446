#include "profile/locator.h"

#include <stdlib.h>

#include "arch/arch.h"
#include "base/text.h"

#define MAX_LOCATOR_DEPTH 8
#define MAX_FIELD 0xffff

static const char *const uses[] = {[USE_FUNCTION] = "function",
                                   [USE_CALL] = "call",
                                   [USE_CALLEE] = "callee",
                                   [USE_NEXT_CALL] = "next_call",
                                   [USE_LOOP_BEFORE] = "loop_before"};
static const char *const moments[] = {
    [MOMENT_ENTRY] = "entry", [MOMENT_EXIT] = "exit", [MOMENT_GUARD] = "guard"};

static void read_constants(struct reader *reader, const yaml_node_t *node, struct locator *locator)
{
    if (!node || !reader_mapping(reader, node, "\"with\"", "arg1 arg2 arg3 arg4 arg5 arg6"))
        return;
    for (unsigned i = 0; i < ARCH_ARGUMENTS; i++) {
        const char *text = reader_text(
            reader, reader_get(reader, node, arena_printf(reader->arena, "arg%u", i + 1)));
        char *end;
        if (text) {
            uint64_t number = (uint64_t)strtoll(text, &end, 0);
            vec_push(reader->arena, &locator->with, {i, *end ? text : NULL, number});
        }
    }
}

static void read_locator(struct reader *reader, const yaml_node_t *node, struct locator *locator,
                         int depth);

/* A function's name, or a locator of functions. */
static const struct locator *read_inner(struct reader *reader, const yaml_node_t *node, bool each,
                                        int depth)
{
    struct locator *inner = arena_new(reader->arena, struct locator);
    if (node->type != YAML_MAPPING_NODE)
        *inner = (struct locator){
            .type = LOCATE_FUNCTION, .names = reader_texts(reader, node), .each = each};
    else if (depth >= MAX_LOCATOR_DEPTH)
        reader_fail(reader, node, "locators nest more than %d deep", MAX_LOCATOR_DEPTH);
    else if (reader_mapping(reader, node, "a locator", LOCATOR_KEYS))
        read_locator(reader, node, inner, depth + 1);
    if (inner->use != USE_FUNCTION && inner->use != USE_CALLEE)
        reader_fail(reader, node,
                    "this must find functions: add \"use: function\" or \"use: callee\"");
    return inner;
}

/* From 1 to `most`, in decimal or hex; 0 if the key is absent. */
static uint64_t read_number(struct reader *reader, const yaml_node_t *node, const char *key,
                            unsigned most)
{
    const yaml_node_t *value = reader_get(reader, node, key);
    const char *text = reader_text(reader, value);
    char *end = NULL;
    uint64_t number = text ? strtoull(text, &end, text_starts(text, "0x") ? 16 : 10) : 0;
    if (text && (*end || !number || number > most))
        reader_fail(reader, value, "\"%s\" must be a number from 1 to %u", key, most);
    return number;
}

static int64_t read_distance(struct reader *reader, const yaml_node_t *node,
                             const struct locator *locator)
{
    const char *text = reader_text(reader, node);
    char *end = NULL;
    int64_t distance = text ? strtoll(text, &end, 10) : (int64_t)sizeof(uint64_t);
    if (text && (*end || !distance || distance < -MAX_FIELD || distance > MAX_FIELD ||
                 locator->type != LOCATE_LISTED))
        reader_fail(reader, node, "\"distance\" is a number of bytes, and goes with \"listed\"");
    return distance;
}

static bool is_of_calls(const struct locator *locator)
{
    return locator->type == LOCATE_CALL || locator->type == LOCATE_FIELD;
}

static void check_locator(struct reader *reader, const yaml_node_t *node,
                          const struct locator *locator)
{
    bool finds_calls =
        is_of_calls(locator) || locator->use == USE_CALL || locator->use == USE_CALLEE;
    if (reader_get(reader, node, "use") && locator->type != LOCATE_STRING &&
        !is_of_calls(locator) && (locator->type != LOCATE_USDT || locator->use != USE_FUNCTION))
        reader_fail(reader, node,
                    "\"use\" goes with \"string\", \"call\" or \"field\", and \"use: function\" "
                    "also with \"usdt\"");
    if ((!finds_calls &&
         (locator->nth || locator->with.len || locator->in || locator->in_parent)) ||
        (locator->at == MOMENT_GUARD && locator->use != USE_CALL))
        reader_fail(reader, node,
                    "\"nth\", \"with\", \"in\" and \"at: guard\" apply to calls only");
    if (locator->type != LOCATE_FIELD && (locator->after || locator->use == USE_LOOP_BEFORE))
        reader_fail(reader, node, "\"after\" and \"use: loop_before\" go with \"field\"");
    if (locator->type != LOCATE_STRING && locator->use == USE_NEXT_CALL)
        reader_fail(reader, node, "\"use: next_call\" goes with \"string\"");
    if (locator->type == LOCATE_FIELD && (locator->with.len || locator->use == USE_CALLEE))
        reader_fail(reader, node, "\"field\" takes neither \"with\" nor \"use: callee\"");
}

static void read_locator(struct reader *reader, const yaml_node_t *node, struct locator *locator,
                         int depth)
{
    static const char *const keys[] = {
        [LOCATE_USDT] = "usdt",     [LOCATE_FUNCTION] = "function",   [LOCATE_CALL] = "call",
        [LOCATE_STRING] = "string", [LOCATE_INCREMENT] = "increment", [LOCATE_MARKER] = "marker",
        [LOCATE_FIELD] = "field",   [LOCATE_LISTED] = "listed"};
    unsigned given = 0;
    for (unsigned type = LOCATE_USDT; type < COUNT_OF(keys); type++) {
        const yaml_node_t *names = reader_get(reader, node, keys[type]);
        if (names) {
            locator->type = type;
            if (type == LOCATE_CALL && names->type == YAML_MAPPING_NODE)
                locator->callee = read_inner(reader, names, false, depth);
            else
                locator->names = reader_texts(reader, names);
            given++;
        }
    }
    if (given != 1)
        reader_fail(
            reader, node,
            "expected exactly one of: usdt function call string increment marker field listed");
    const yaml_node_t *use = reader_get(reader, node, "use");
    const yaml_node_t *in = reader_get(reader, node, "in");
    locator->use = reader_choice(reader, use, uses, COUNT_OF(uses),
                                 is_of_calls(locator)           ? USE_CALL
                                 : locator->type == LOCATE_USDT ? USE_PROBE
                                                                : USE_FUNCTION);
    locator->at = reader_choice(reader, reader_get(reader, node, "at"), moments, COUNT_OF(moments),
                                MOMENT_ENTRY);
    locator->each = reader_flag(reader, reader_get(reader, node, "each"));
    locator->internal = reader_flag(reader, reader_get(reader, node, "internal"));
    locator->in_parent =
        in && in->type == YAML_SCALAR_NODE && text_equal(reader_text(reader, in), "parent");
    if (in && !locator->in_parent)
        locator->in = read_inner(reader, in, locator->each, depth);
    read_constants(reader, reader_get(reader, node, "with"), locator);

    locator->nth = (unsigned)read_number(reader, node, "nth", 63);
    locator->field = read_number(reader, node, "field", MAX_FIELD);
    locator->after = read_number(reader, node, "after", MAX_FIELD);
    locator->distance = read_distance(reader, reader_get(reader, node, "distance"), locator);
    check_locator(reader, node, locator);
}

void locator_read(struct reader *reader, const yaml_node_t *node, struct locator *locator)
{
    read_locator(reader, node, locator, 0);
}
