#include "plan/labels.h"

#include "base/text.h"

static uint32_t add_run(struct labels *labels, const char *const *texts, size_t count)
{
    for (size_t start = 0; start + count <= labels->texts.len; start++) {
        size_t same = 0;
        while (same < count && text_equal(labels->texts.at[start + same], texts[same]))
            same++;
        if (same == count)
            return (uint32_t)start + 1;
    }
    for (size_t i = 0; i < count; i++)
        vec_push(&labels->arena, &labels->texts, arena_strdup(&labels->arena, texts[i]));
    return (uint32_t)(labels->texts.len - count) + 1;
}

uint32_t labels_add(struct labels *labels, const char *text)
{
    return text ? add_run(labels, &text, 1) : 0;
}

uint32_t labels_add_choices(struct labels *labels, const string_vec *names)
{
    const char **run = arena_array(&labels->arena, const char *, names->len + 1);
    for (size_t i = 0; i < names->len; i++)
        run[i] = names->at[i];
    run[names->len] = "unknown";
    uint32_t first = add_run(labels, run, names->len + 1);
    arena_drop(&labels->arena, run);
    return first;
}

uint32_t labels_import(struct labels *labels, const struct labels *from, uint32_t label,
                       uint32_t choices)
{
    return label ? add_run(labels, &from->texts.at[label - 1], (size_t)choices + 1) : 0;
}

const char *labels_text(const struct labels *labels, uint32_t label)
{
    return label && label <= labels->texts.len ? labels->texts.at[label - 1] : NULL;
}

void labels_release(struct labels *labels)
{
    arena_release(&labels->arena);
}
