#include "profile/yaml.h"

#include <string.h>

#include "base/text.h"

#define MAX_DEPTH 64
#define MAX_ANCHORS 1000
/* Aliases and references can make a small file describe an enormous or endless tree. */
#define MAX_VISITS 200000

void reader_fail(struct reader *reader, const yaml_node_t *node, const char *format, ...)
{
    if (reader->failed)
        return;
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(reader->arena, format, args);
    va_end(args);
    error_set(reader->error, 0, "%s:%zu: %s", reader->origin, node->start_mark.line + 1, message);
    error_advise(reader->error, "docs/profiles.md describes the format");
    reader->failed = true;
}

static void fail_syntax(struct reader *reader, const yaml_parser_t *parser)
{
    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    yaml_node_t place = {.start_mark = parser->problem_mark};
    const char *context = parser->context
                              ? arena_printf(reader->arena, " (%s from line %zu)", parser->context,
                                             parser->context_mark.line + 1)
                              : "";
    reader_fail(reader, &place, "not valid YAML: %s%s", parser->problem ?: "unreadable", context);
}

static void start(yaml_parser_t *parser, const char *text, size_t size)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, size);
}

static bool has_anchor(const yaml_event_t *event)
{
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* libyaml takes quadratic time on deep nesting and on many anchors, so look before loading. */
static void check_shape(struct reader *reader, const char *text, size_t size)
{
    yaml_parser_t parser;
    start(&parser, text, size);
    yaml_event_t event;
    int depth = 0, documents = 0, anchors = 0;
    for (bool more = true; more && !reader->failed;) {
        if (!yaml_parser_parse(&parser, &event)) {
            fail_syntax(reader, &parser);
            break;
        }
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        anchors += has_anchor(&event);
        yaml_node_t place = {.start_mark = event.start_mark};
        if (anchors > MAX_ANCHORS)
            reader_fail(reader, &place, "more than %d anchors", MAX_ANCHORS);
        if (depth > MAX_DEPTH)
            reader_fail(reader, &place, "nested more than %d deep", MAX_DEPTH);
        if (documents > 1)
            reader_fail(reader, &place, "a second YAML document; put each profile in its own file");
        more = event.type != YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}

yaml_node_t *reader_load(struct reader *reader, const char *text, size_t size)
{
    check_shape(reader, text, size);
    if (reader->failed)
        return NULL;
    yaml_parser_t parser;
    start(&parser, text, size);
    reader->loaded = yaml_parser_load(&parser, &reader->document);
    if (!reader->loaded)
        fail_syntax(reader, &parser);
    yaml_parser_delete(&parser);
    yaml_node_t *root = reader->loaded ? yaml_document_get_root_node(&reader->document) : NULL;
    if (!root)
        reader_fail(reader, &(yaml_node_t){0}, "the file is empty");
    return root;
}

void reader_release(struct reader *reader)
{
    if (reader->loaded)
        yaml_document_delete(&reader->document);
}

static yaml_node_t *visit(struct reader *reader, int index)
{
    yaml_node_t *node = yaml_document_get_node(&reader->document, index);
    if (++reader->visits > MAX_VISITS)
        reader_fail(reader, node, "too large once its aliases and references are expanded");
    return reader->failed ? NULL : node;
}

static int position(const char *words, const char *word)
{
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return index;
        words += length + (words[length] == ' ');
    }
    return -1;
}

static const char *scalar(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

bool reader_mapping(struct reader *reader, const yaml_node_t *node, const char *what,
                    const char *keys)
{
    if (node->type != YAML_MAPPING_NODE)
        reader_fail(reader, node, "%s must be a mapping, with keys from: %s", what, keys);
    uint64_t seen = 0;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         !reader->failed && pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&reader->document, pair->key);
        int index = position(keys, scalar(key));
        if (index < 0)
            reader_fail(reader, key, "unknown key \"%s\" in %s; it takes: %s", scalar(key), what,
                        keys);
        else if (seen >> index & 1)
            reader_fail(reader, key, "\"%s\" is given twice", scalar(key));
        else
            seen |= 1ULL << index;
    }
    return !reader->failed;
}

yaml_node_t *reader_get(struct reader *reader, const yaml_node_t *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++)
        if (text_equal(scalar(yaml_document_get_node(&reader->document, pair->key)), key))
            return visit(reader, pair->value);
    return NULL;
}

yaml_node_t *reader_item(struct reader *reader, const yaml_node_t *sequence, size_t index)
{
    if (sequence && sequence->type != YAML_SEQUENCE_NODE)
        reader_fail(reader, sequence, "expected a list");
    if (!sequence || reader->failed ||
        (ptrdiff_t)index >= sequence->data.sequence.items.top - sequence->data.sequence.items.start)
        return NULL;
    return visit(reader, sequence->data.sequence.items.start[index]);
}

const char *reader_text(struct reader *reader, const yaml_node_t *node)
{
    if (node && (!*scalar(node) || node->data.scalar.length > 1000))
        reader_fail(reader, node, "expected a text of 1 to 1000 bytes");
    return node && !reader->failed ? arena_strdup(reader->arena, scalar(node)) : NULL;
}

string_vec reader_texts(struct reader *reader, const yaml_node_t *node)
{
    string_vec texts = {0};
    if (node && node->type != YAML_SEQUENCE_NODE)
        vec_push(reader->arena, &texts, reader_text(reader, node));
    else
        for (const yaml_node_t *item; (item = reader_item(reader, node, texts.len));)
            vec_push(reader->arena, &texts, reader_text(reader, item));
    if (node && !texts.len)
        reader_fail(reader, node, "the list is empty");
    return texts;
}

unsigned reader_choice(struct reader *reader, const yaml_node_t *node, const char *const *names,
                       size_t count, unsigned absent)
{
    if (!node)
        return absent;
    string_vec choices = {0};
    for (unsigned value = 0; value < count; value++) {
        if (text_equal(names[value], scalar(node)))
            return value;
        if (names[value])
            vec_push(reader->arena, &choices, names[value]);
    }
    reader_fail(reader, node, "\"%s\" is not one of: %s", scalar(node),
                text_join(reader->arena, &choices, " "));
    return absent;
}

bool reader_flag(struct reader *reader, const yaml_node_t *node)
{
    static const char *const spellings[] = {"false", "true", "False", "True", "FALSE", "TRUE"};
    unsigned choice = reader_choice(reader, node, spellings, COUNT_OF(spellings), 0);
    return strcasecmp(spellings[choice], "true") == 0;
}
