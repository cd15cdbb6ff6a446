/*
 * A YAML document is a graph whose nodes name their children by index. One walk in depth replaces
 * the index of each reference with that of its definition, which is how YAML's own aliases look
 * once loaded. A reference to a node that the walk is still inside is circular.
 */
#include "profile/definitions.h"

#include "base/set.h"
#include "base/text.h"

/* Bounds the recursion, which a long chain of references could make overflow the stack. */
#define MAX_WALK_DEPTH 500

enum progress {
    NODE_UNSEEN,
    NODE_OPEN,
    NODE_DONE,
};

struct definition {
    const char *name;
    int *value; /* the index of its node */
};

struct resolver {
    struct arena arena;
    struct reader *reader;
    struct set definitions;
    enum progress *progress; /* by index */
    string_vec trail;        /* the definitions that the walk is inside */
    int depth;
};

static void resolve(struct resolver *resolver, int *index);

static yaml_node_t *node_at(const struct resolver *resolver, int index)
{
    return yaml_document_get_node(&resolver->reader->document, index);
}

static int by_name(const void *a, const void *b)
{
    return text_order(((const struct definition *)a)->name, ((const struct definition *)b)->name);
}

static void resolve_definition(struct resolver *resolver, const struct definition *definition)
{
    vec_push(&resolver->arena, &resolver->trail, definition->name);
    resolve(resolver, definition->value);
    resolver->trail.len--;
}

static void fail_circular(struct resolver *resolver, const yaml_node_t *reference, const char *name)
{
    string_vec circle = {0};
    vec_each(step, &resolver->trail)
        if (circle.len || text_equal(*step, name))
            vec_push(&resolver->arena, &circle, *step);
    vec_push(&resolver->arena, &circle, name);
    reader_fail(resolver->reader, reference, "\"%s\" is defined in terms of itself: %s", name,
                text_join(&resolver->arena, &circle, " -> "));
}

/* Returns NULL after an error. */
static const struct definition *follow(struct resolver *resolver, const yaml_node_t *reference)
{
    struct reader *reader = resolver->reader;
    const char *name = reader_text(reader, reader_get(reader, reference, "ref"));
    if (!reader_mapping(reader, reference, "a reference", "ref"))
        return NULL;
    const struct definition *definition =
        set_find(&resolver->definitions, &(struct definition){.name = name});
    if (!definition)
        reader_fail(reader, reference, "there is no \"%s\" under \"define\"", name);
    else if (resolver->progress[*definition->value] == NODE_OPEN)
        fail_circular(resolver, reference, name);
    else
        resolve_definition(resolver, definition);
    return reader->failed ? NULL : definition;
}

static void resolve_children(struct resolver *resolver, const yaml_node_t *node)
{
    if (node->type == YAML_SEQUENCE_NODE)
        for (int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
             item++)
            resolve(resolver, item);
    if (node->type == YAML_MAPPING_NODE)
        for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++)
            resolve(resolver, &pair->value);
}

static void resolve(struct resolver *resolver, int *index)
{
    enum progress *progress = &resolver->progress[*index];
    const yaml_node_t *node = node_at(resolver, *index);
    if (resolver->depth == MAX_WALK_DEPTH)
        reader_fail(resolver->reader, node, "nested too deep once its references are expanded");
    if (resolver->reader->failed || *progress == NODE_DONE)
        return;
    /* A reference is never marked done: a YAML alias can lead to it again, and needs replacing. */
    bool is_reference = reader_get(resolver->reader, node, "ref");
    if (*progress == NODE_OPEN && !is_reference)
        return;
    *progress = NODE_OPEN;
    resolver->depth++;
    if (is_reference) {
        const struct definition *definition = follow(resolver, node);
        if (definition)
            *index = *definition->value;
    } else {
        resolve_children(resolver, node);
    }
    resolver->depth--;
    *progress = is_reference ? NODE_UNSEEN : NODE_DONE;
}

static void read_definitions(struct resolver *resolver, const yaml_node_t *define)
{
    struct reader *reader = resolver->reader;
    if (define->type != YAML_MAPPING_NODE) {
        reader_fail(reader, define, "\"define\" must be a mapping from names to values");
        return;
    }
    VEC(const struct definition *) in_order = {0};
    for (yaml_node_pair_t *pair = define->data.mapping.pairs.start;
         pair < define->data.mapping.pairs.top && !reader->failed; pair++) {
        const yaml_node_t *key = node_at(resolver, pair->key);
        struct definition *definition = arena_new(&resolver->arena, struct definition);
        *definition = (struct definition){reader_text(reader, key), &pair->value};
        if (text_equal(definition->name, "ref"))
            reader_fail(reader, key, "a definition cannot be called \"ref\"");
        if (set_add(&resolver->definitions, definition) != definition)
            reader_fail(reader, key, "\"%s\" is defined twice", definition->name);
        vec_push(&resolver->arena, &in_order, definition);
    }
    vec_each(definition, &in_order)
        resolve_definition(resolver, *definition);
}

void definitions_resolve(struct reader *reader, const yaml_node_t *root)
{
    struct resolver resolver = {.reader = reader, .definitions.compare = by_name};
    size_t nodes = (size_t)(reader->document.nodes.top - reader->document.nodes.start);
    resolver.progress = arena_array(&resolver.arena, enum progress, nodes + 1); /* from index 1 */
    const yaml_node_t *define = reader_get(reader, root, "define");
    if (define)
        read_definitions(&resolver, define);
    resolve_children(&resolver, root);
    set_release(&resolver.definitions);
    arena_release(&resolver.arena);
}
