#include "profile/profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "binary/insn.h"
#include "gctrace/maps.h"
#include "profile/yaml.h"

#define LOCATOR_KEYS "usdt function call string use in nth with each"
#define POINT_KEYS LOCATOR_KEYS " at when"
#define RULE_KEYS " find optional if_symbol unless_symbol"

/* `phase` is tried first, because it may also carry a `collection` flag. */
static const struct rule_schema {
    const char *key, *keys, *alternative_keys;
    bool needs_parent;
} schemas[] = {
    [RULE_PHASE] = {"phase", "phase role collection outermost otherwise through inside" RULE_KEYS,
                    LOCATOR_KEYS " begin end when name kind cause confirmed", false},
    [RULE_STEP] = {"step", "step numbered" RULE_KEYS, "function call nth with", true},
    [RULE_PAUSE] = {"pause", "pause" RULE_KEYS, LOCATOR_KEYS " begin end when", false},
    [RULE_CONFIRM] = {"confirm", "confirm" RULE_KEYS, POINT_KEYS " kind cause", true},
    [RULE_NOTE] = {"note", "note" RULE_KEYS, POINT_KEYS " kind cause", true},
    [RULE_COLLECTION] = {"collection", "collection" RULE_KEYS, POINT_KEYS " kind", false},
    [RULE_COUNTER] = {"counter", "counter" RULE_KEYS, POINT_KEYS " value", false},
};

static void read_operand(struct reader *reader, const yaml_node_t *node, struct operand_spec *spec)
{
    const char *text = reader_text(reader, node);
    if (text && !operand_parse(text, spec))
        reader_fail(reader, node,
                    "\"%s\" is not an operand, such as arg2:i32, ret, r14 or \"[arg1+8]\"", text);
}

static void read_label(struct reader *reader, const yaml_node_t *node, struct label_spec *label)
{
    if (!node || node->type == YAML_SCALAR_NODE) {
        label->text = reader_text(reader, node);
    } else if (reader_mapping(reader, node, "a label", "from names")) {
        read_operand(reader, reader_get(reader, node, "from"), &label->from);
        label->names = reader_texts(reader, reader_get(reader, node, "names"));
        if (!label->from.base)
            reader_fail(reader, node, "a label needs \"from\"");
    }
}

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

static void read_locator(struct reader *reader, const yaml_node_t *node, struct locator *locator)
{
    static const char *const keys[] = {[LOCATE_USDT] = "usdt",
                                       [LOCATE_FUNCTION] = "function",
                                       [LOCATE_CALL] = "call",
                                       [LOCATE_STRING] = "string"};
    unsigned given = 0;
    for (unsigned type = LOCATE_USDT; type < COUNT_OF(keys); type++) {
        const yaml_node_t *names = reader_get(reader, node, keys[type]);
        if (names) {
            locator->type = type;
            locator->names = reader_texts(reader, names);
            given++;
        }
    }
    if (given != 1)
        reader_fail(reader, node, "expected exactly one of: usdt function call string");
    locator->use = reader_choice(reader, reader_get(reader, node, "use"), "function call callee");
    locator->at = reader_choice(reader, reader_get(reader, node, "at"), "entry exit guard");
    locator->in = reader_text(reader, reader_get(reader, node, "in"));
    locator->each = reader_flag(reader, reader_get(reader, node, "each"));
    read_constants(reader, reader_get(reader, node, "with"), locator);

    const yaml_node_t *nth = reader_get(reader, node, "nth");
    const char *text = reader_text(reader, nth);
    uint64_t number = 0;
    if (text && !parse_number(text, 1, 63, &number))
        reader_fail(reader, nth, "\"nth\" must be a number from 1 to 63");
    locator->nth = (unsigned)number;

    bool of_calls = locator->type == LOCATE_CALL || locator->use != USE_FUNCTION;
    if (locator->use && locator->type != LOCATE_STRING)
        reader_fail(reader, node, "\"use\" goes with \"string\"");
    if (!of_calls &&
        (locator->nth || locator->with.len || locator->in || locator->at == MOMENT_GUARD))
        reader_fail(reader, node,
                    "\"nth\", \"with\", \"in\" and \"at: guard\" apply to calls only");
}

static void read_ends(struct reader *reader, const yaml_node_t *node,
                      struct alternative *alternative)
{
    const yaml_node_t *begin = reader_get(reader, node, "begin"),
                      *end = reader_get(reader, node, "end");
    if (!begin && !end) {
        read_locator(reader, node, &alternative->begin);
    } else if (!begin || !end) {
        reader_fail(reader, node, "\"begin\" and \"end\" go together");
    } else if (reader_mapping(reader, node, "a pair of sites",
                              "begin end when name kind cause confirmed") &&
               reader_mapping(reader, begin, "\"begin\"", LOCATOR_KEYS " at") &&
               reader_mapping(reader, end, "\"end\"", LOCATOR_KEYS " at")) {
        read_locator(reader, begin, &alternative->begin);
        read_locator(reader, end, &alternative->end);
    }
}

static void read_alternative(struct reader *reader, const yaml_node_t *node, struct rule *rule)
{
    if (!reader_mapping(reader, node, "an alternative", schemas[rule->type].alternative_keys))
        return;
    struct alternative *alternative = vec_push(reader->arena, &rule->find, {0});
    read_ends(reader, node, alternative);
    read_operand(reader, reader_get(reader, node, "name"), &alternative->name.from);
    read_label(reader, reader_get(reader, node, "kind"), &alternative->kind);
    read_label(reader, reader_get(reader, node, "cause"), &alternative->cause);
    read_operand(reader, reader_get(reader, node, "value"), &alternative->value);
    alternative->confirmed = reader_flag(reader, reader_get(reader, node, "confirmed"));

    const yaml_node_t *when = reader_get(reader, node, "when");
    const char *text = reader_text(reader, when);
    if (text && !condition_parse(text, &alternative->when))
        reader_fail(reader, when, "\"%s\" is not a condition, such as \"arg2:u8 == 0\"", text);
    bool is_span = rule->type == RULE_PHASE || rule->type == RULE_PAUSE;
    if (is_span && alternative->begin.type == LOCATE_USDT && !alternative->end.type)
        reader_fail(reader, node, "a USDT probe is a moment; a span needs \"begin\" and \"end\"");
}

static void read_rules(struct reader *reader, const yaml_node_t *list, rule_vec *rules, int depth);

static void read_rule(struct reader *reader, const yaml_node_t *node, struct rule *rule, int depth)
{
    const yaml_node_t *name = NULL;
    for (unsigned type = 0; !name && type < COUNT_OF(schemas); type++) {
        name = reader_get(reader, node, schemas[type].key);
        rule->type = type;
    }
    if (!name)
        reader_fail(reader, node,
                    "a probe starts with one of: phase step pause confirm note collection counter");
    const struct rule_schema *schema = &schemas[rule->type];
    rule->name = reader_text(reader, name);
    if (!rule->name ||
        !reader_mapping(reader, node, arena_printf(reader->arena, "a %s", schema->key),
                        schema->keys))
        return;
    if (strchr(rule->name, '/'))
        reader_fail(reader, name, "a name cannot contain \"/\", which joins the names of a path");
    if (schema->needs_parent && !depth)
        reader_fail(reader, node, "a %s belongs under a phase's \"inside\"", schema->key);
    if (depth >= GCT_MAX_DEPTH)
        reader_fail(reader, node, "phases nest more than %d deep", GCT_MAX_DEPTH);

    rule->role = reader_choice(reader, reader_get(reader, node, "role"),
                               "none pause concurrent assist stall other");
    rule->collection =
        rule->type == RULE_PHASE && reader_flag(reader, reader_get(reader, node, "collection"));
    rule->outermost = reader_flag(reader, reader_get(reader, node, "outermost"));
    rule->optional = reader_flag(reader, reader_get(reader, node, "optional"));
    rule->numbered = reader_flag(reader, reader_get(reader, node, "numbered"));
    rule->otherwise = reader_text(reader, reader_get(reader, node, "otherwise"));
    rule->if_symbol = reader_text(reader, reader_get(reader, node, "if_symbol"));
    rule->unless_symbol = reader_text(reader, reader_get(reader, node, "unless_symbol"));
    rule->through = reader_texts(reader, reader_get(reader, node, "through"));

    const yaml_node_t *find = reader_get(reader, node, "find");
    for (const yaml_node_t *item; (item = reader_item(reader, find, rule->find.len));)
        read_alternative(reader, item, rule);
    if (!find && rule->type != RULE_PAUSE && rule->type != RULE_COLLECTION) {
        struct locator *by_name =
            &vec_push(reader->arena, &rule->find, {.begin.type = LOCATE_FUNCTION})->begin;
        vec_push(reader->arena, &by_name->names, rule->name);
    }
    if (!rule->find.len)
        reader_fail(reader, node, "\"%s\" needs at least one alternative under \"find\"",
                    rule->name);
    read_rules(reader, reader_get(reader, node, "inside"), &rule->inside, depth + 1);
}

static void read_rules(struct reader *reader, const yaml_node_t *list, rule_vec *rules, int depth)
{
    for (const yaml_node_t *item; (item = reader_item(reader, list, rules->len));)
        read_rule(reader, item, vec_push(reader->arena, rules, {0}), depth);
}

static void read_detectors(struct reader *reader, const yaml_node_t *list, struct profile *profile)
{
    for (const yaml_node_t *item; (item = reader_item(reader, list, profile->detect.len));) {
        if (!reader_mapping(reader, item, "a detector", "symbol section string"))
            return;
        struct detector detector = {reader_text(reader, reader_get(reader, item, "symbol")),
                                    reader_text(reader, reader_get(reader, item, "section")),
                                    reader_text(reader, reader_get(reader, item, "string"))};
        if (!!detector.symbol + !!detector.section + !!detector.string != 1)
            reader_fail(reader, item, "expected exactly one of: symbol section string");
        vec_push(reader->arena, &profile->detect, detector);
    }
}

struct profile *profile_parse(const char *origin, const char *text, size_t size,
                              struct error *error)
{
    struct arena arena = {0};
    struct profile *profile = arena_new(&arena, struct profile);
    profile->arena = arena;
    struct reader reader = {.arena = &profile->arena, .origin = origin, .error = error};
    const yaml_node_t *root = reader_load(&reader, text, size);
    if (root && reader_mapping(&reader, root, "a profile", "name detect debug_package probes")) {
        profile->name = reader_text(&reader, reader_get(&reader, root, "name"));
        profile->debug_package = reader_text(&reader, reader_get(&reader, root, "debug_package"));
        read_detectors(&reader, reader_get(&reader, root, "detect"), profile);
        read_rules(&reader, reader_get(&reader, root, "probes"), &profile->rules, 0);
        if (!profile->name || !profile->detect.len || !profile->rules.len)
            reader_fail(&reader, root, "a profile needs \"name\", \"detect\" and \"probes\"");
    }
    reader_release(&reader);
    if (!reader.failed)
        return profile;
    profile_free(profile);
    return NULL;
}

void profile_free(struct profile *profile)
{
    if (profile)
        arena_release(&profile->arena);
}
