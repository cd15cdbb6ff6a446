/* Typed access to a YAML document, with errors that give the line. */
#pragma once

#include <yaml.h>

#include "base/error.h"

#define YAML_MAX_BYTES (1 << 20)

/* After the first error every getter yields nothing, so callers test `failed` once, at the end. */
struct reader {
    struct arena *arena;
    const char *origin;
    struct error *error;
    yaml_document_t document;
    size_t visits;
    bool loaded, failed;
};

/* Returns the root, or NULL after an error. */
yaml_node_t *reader_load(struct reader *reader, const char *text, size_t size);
void reader_release(struct reader *reader);
PRINTF(3, 4)
void reader_fail(struct reader *reader, const yaml_node_t *node, const char *format, ...);

/* Checks that the node is a mapping, with no key that is repeated or not in the spaced `keys`. */
bool reader_mapping(struct reader *reader, const yaml_node_t *node, const char *what,
                    const char *keys);
/* NULL if the key is absent. The getters below accept NULL. */
yaml_node_t *reader_get(struct reader *reader, const yaml_node_t *mapping, const char *key);
/* The item of a sequence, or NULL past its end. */
yaml_node_t *reader_item(struct reader *reader, const yaml_node_t *sequence, size_t index);

const char *reader_text(struct reader *reader, const yaml_node_t *node);
/* One text, or a sequence of them. */
string_vec reader_texts(struct reader *reader, const yaml_node_t *node);
bool reader_flag(struct reader *reader, const yaml_node_t *node);
/* The index of the node's text in `names`, which may have NULL gaps. `absent` for a NULL node. */
unsigned reader_choice(struct reader *reader, const yaml_node_t *node, const char *const *names,
                       size_t count, unsigned absent);
