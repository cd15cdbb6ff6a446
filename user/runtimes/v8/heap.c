#include "runtimes/v8/heap.h"

#include <sys/param.h>

#include "runtimes/v8/pages.h"

#define MOST_READ_PAGES 1024
#define MOST_READS 4000000
#define MOST_MAPS 500000
#define PROPERTIES_LENGTH_MASK 1023

/* The objects that have one map. */
struct shape {
    const char *name;
    uint64_t type, size; /* 0 if that varies */
    double count, bytes;
};

struct census {
    struct arena arena;
    const struct v8 *v8;
    struct memo by_map;
    VEC(struct shape *) shapes;
    uint64_t *words; /* of the page that is being counted */
    size_t word_count;
};

/* NULL if the word is no map. */
static struct shape *shape_of(struct census *census, uint64_t map)
{
    const struct v8 *v8 = census->v8;
    struct shape *shape = map & 1 ? memo_get(&census->by_map, map) : NULL;
    if (shape || census->shapes.len >= MOST_MAPS || v8_type_in_map(v8, map) == V8_NO_TYPE)
        return shape;
    shape = arena_new(&census->arena, struct shape);
    shape->name = v8_map_name(&census->arena, v8, map) ?: V8_OWN_OBJECTS;
    shape->type = v8_type_in_map(v8, map);
    shape->size = remote_number(v8->remote, v8_place(map, v8->is.map_words), 1) * V8_WORD;
    vec_push(&census->arena, &census->shapes, shape);
    return memo_put(&census->arena, &census->by_map, map, shape);
}

/* The size of a string or an array, by its length; 0 for any other object. */
static uint64_t size_by_length(const struct v8_facts *is, uint64_t type, uint64_t second_word)
{
    uint64_t length = (uint32_t)second_word ?: second_word >> 32;
    if (type < is->first_non_string)
        return is->string_data + (second_word >> 32) * (type & V8_ONE_BYTE ? 1 : 2);
    if (type == is->bytes_type || type == is->trusted_bytes_type)
        return is->array_data + length;
    if (type == is->properties_type)
        return is->array_data + (length & PROPERTIES_LENGTH_MASK) * V8_WORD;
    return v8_is_array(is, type) || v8_is_context(is, type) ? is->array_data + length * V8_WORD : 0;
}

/* Whether an object of this size, at the word with this index, would be followed by another. */
static bool fits(struct census *census, size_t index, uint64_t size)
{
    uint64_t next = index + howmany(size, V8_WORD);
    return size && (next == census->word_count ||
                    (next < census->word_count && shape_of(census, census->words[next])));
}

/*
 * Free memory still holds the objects that died there, so it must be passed as a whole. Its type is
 * not published, but only it gives its own size: in bytes or, in newer releases, in words.
 */
static uint64_t free_size(struct census *census, size_t index)
{
    uint64_t word = census->words[index + 1], number = (uint32_t)word ? 0 : word >> 32;
    if (number > 2 * V8_WORD && number % V8_WORD == 0 && fits(census, index, number))
        return number;
    return number > 2 && fits(census, index, number * V8_WORD) ? number * V8_WORD : 0;
}

/* Returns the object's size. One of an unknown size ends where the next begins. */
static uint64_t count_object(struct census *census, size_t index, double scale)
{
    struct shape *shape = shape_of(census, census->words[index]);
    if (!shape)
        return V8_WORD;
    uint64_t size =
        shape->size ?: size_by_length(&census->v8->is, shape->type, census->words[index + 1]);
    uint64_t unused = size ? 0 : free_size(census, index);
    if (unused)
        return unused;
    if (!shape->size && !fits(census, index, size))
        for (size = V8_WORD; !fits(census, index, size);)
            size += V8_WORD;
    size = roundup(size, V8_WORD);
    shape->count += scale;
    shape->bytes += scale * (double)size;
    return size;
}

static void count_page(struct census *census, struct range objects, double scale)
{
    size_t size = MIN(objects.end - objects.start, V8_PAGE);
    if (!memory_read(census->v8->remote->memory, objects.start, census->words, size))
        return;
    census->word_count = size / V8_WORD;
    for (size_t index = 0; index < census->word_count;)
        index += count_object(census, index, scale) / V8_WORD;
}

/* An array that has shrunk still has its page, until the next full collection. */
static void count_large_page(struct census *census, struct range objects)
{
    struct shape *shape = shape_of(census, remote_word(census->v8->remote, objects.start));
    if (shape) {
        shape->count++;
        shape->bytes += (double)(objects.end - objects.start);
    }
}

/* A page that is chosen stays so while the heap grows, so that growth shows well. */
static bool is_chosen(const struct v8_page *page, uint64_t one_in)
{
    return (page->objects.start / V8_PAGE * 0x9e3779b97f4a7c15ULL >> 40) % one_in == 0;
}

static void count_pages(struct census *census, const v8_page_vec *pages)
{
    uint64_t small = 0, chosen = 0, one_in = 1;
    vec_each(page, pages)
        small += !page->is_large;
    while (small / one_in > MOST_READ_PAGES)
        one_in *= 2;
    vec_each(page, pages)
        chosen += !page->is_large && is_chosen(page, one_in);
    vec_each(page, pages) {
        if (*census->v8->reader->give_up || !census->v8->remote->reads_left)
            return;
        if (page->is_large)
            count_large_page(census, page->objects);
        else if (is_chosen(page, one_in))
            count_page(census, page->objects, (double)small / (double)chosen);
    }
}

int v8_count_heap(struct arena *arena, const struct v8 *v8, const mapping_vec *data,
                  live_vec *types, struct error *error)
{
    struct census census = {.v8 = v8};
    census.words = arena_array(&census.arena, uint64_t, V8_PAGE / V8_WORD + 1);
    remote_allow(v8->remote, MOST_READS);
    v8_page_vec pages = v8_old_pages(&census.arena, v8, data);
    count_pages(&census, &pages);
    int status = 0;
    if (!census.shapes.len)
        status = fail(error, "this V8's pages are not laid out as those of Node 20 and later are");
    else if (*v8->reader->give_up || !v8->remote->reads_left)
        status = fail(error, "too much of the heap changed while it was read, or made no sense");
    vec_each(each, &census.shapes) {
        const struct shape *shape = *each;
        if (status == 0 && shape->bytes >= 1)
            vec_push(arena, types,
                     {arena_strdup(arena, shape->name), (uint64_t)(shape->count + 0.5),
                      (uint64_t)shape->bytes});
    }
    arena_release(&census.arena);
    return status;
}
