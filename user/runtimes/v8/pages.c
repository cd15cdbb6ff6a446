/*
 * V8 publishes nothing of its pages. Each has a description: at its start in Node 20, and later
 * behind its second word. That is recognised by its contents: the page's size, and two addresses
 * that enclose nearly all of it.
 */
#include "runtimes/v8/pages.h"

#include <sys/param.h>

#define MOST_PAGES (1 << 18)
#define YOUNG_FLAGS 0x18
#define LONGEST_HEADER (16 << 10)
#define LONGEST_PADDING (64 << 10)
#define FIRST_WORDS 16 /* of a description, with the size and the addresses */
#define ALL_WORDS 64   /* with the links to its neighbours in a space too */

struct described {
    struct v8_page page;
    uint64_t address, size; /* of the description, and of the page */
};

static bool describes(const uint64_t *words, uint64_t start, uint64_t most, struct described *found)
{
    struct range objects = {UINT64_MAX, 0};
    for (size_t i = 0; i < FIRST_WORDS; i++) {
        if (words[i] > start && words[i] - start < LONGEST_HEADER)
            objects.start = MIN(objects.start, words[i]);
        for (size_t j = 0; j < FIRST_WORDS; j++)
            if (words[j] <= most && words[j] >= V8_PAGE / 2 && words[j] % 4096 == 0 &&
                start + words[j] - words[i] < LONGEST_PADDING && words[i] > objects.end) {
                objects.end = words[i];
                found->size = words[j];
            }
    }
    found->page = (struct v8_page){objects, found->size != V8_PAGE};
    return objects.start < objects.end && (objects.start | objects.end) % V8_WORD == 0;
}

/* V8 keeps some pages that it has freed, with their contents. Those are in no space's list. */
static bool has_neighbour(const struct v8 *v8, const struct memo *all, uint64_t description)
{
    uint64_t words[ALL_WORDS] = {0};
    memory_read_some(v8->remote->memory, description, words, sizeof(words));
    for (size_t i = FIRST_WORDS; i < ALL_WORDS; i++)
        if (words[i] != description && words[i] && memo_get(all, words[i]))
            return true;
    return false;
}

v8_page_vec v8_old_pages(struct arena *arena, const struct v8 *v8, const mapping_vec *data)
{
    struct memory memory = v8->remote->memory;
    VEC(struct described) old = {0};
    struct memo all = {0};
    size_t tried = 0;
    vec_each(mapping, data) {
        for (uint64_t at = roundup(mapping->start, V8_PAGE), size;
             at < mapping->end && tried++ < MOST_PAGES; at += roundup(size, V8_PAGE)) {
            uint64_t header[2] = {0}, words[FIRST_WORDS];
            memory_read(memory, at, header, sizeof(header));
            struct described page = {.address = v8->is_of_node_20 ? at : header[1]};
            bool is_page = page.address &&
                           memory_read(memory, page.address, words, sizeof(words)) &&
                           describes(words, at, mapping->end - at, &page);
            size = is_page ? page.size : V8_PAGE;
            if (is_page && !(header[v8->is_of_node_20] & YOUNG_FLAGS))
                memo_put(arena, &all, page.address, vec_push(arena, &old, page));
        }
    }
    v8_page_vec pages = {0};
    vec_each(page, &old)
        if (page->page.is_large || has_neighbour(v8, &all, page->address))
            vec_push(arena, &pages, page->page);
    return pages;
}
