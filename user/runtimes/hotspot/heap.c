#include "runtimes/hotspot/heap.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "runtimes/hotspot/names.h"
#include "runtimes/hotspot/spaces.h"

#define MOST_STRETCHES 2048 /* and one more for each space */
#define STRETCH (16 << 10)
#define MOST_READS 4000000
#define MOST_CLASSES 200000 /* and words that are none */
/* To find an object at which a stretch can start. */
#define STEPS_FORWARD 16
#define MOST_SEARCHED_BYTES (256 << 20)
#define CHAIN 4
#define MOST_UNREAD_SHARE 0.25

#define WORD sizeof(uint64_t)
#define LOCK_BITS 3
#define UNLOCKED 1

struct class
{
    const char *name; /* NULL if the word is no class */
    int32_t layout;
    bool is_mirror, is_filler;
    double count, bytes;
};

struct census {
    struct arena arena;
    const struct hotspot *jvm;
    bool is_compact, is_narrow; /* the class's place in a header */
    uint64_t class_base, class_shift, alignment, mirror_words;
    struct memo by_word;
    VEC(struct class *) classes;
    uint64_t searched_bytes;
    double total_bytes, unread_bytes;
};

struct object {
    struct class *class;
    uint64_t size; /* 0 if there is no object */
};

static struct class *class_of(struct census *census, uint64_t word)
{
    const struct hotspot *jvm = census->jvm;
    struct class *class = memo_get(&census->by_word, word);
    if (class || census->classes.len >= MOST_CLASSES)
        return class;
    uint64_t address =
        census->is_narrow ? census->class_base + (word << census->class_shift) : word;
    class = arena_new(&census->arena, struct class);
    class->layout = (int32_t)vm_get(jvm, address, jvm->vm.class_layout);
    class->name = class->layout ? hotspot_class_name(&census->arena, jvm, address) : NULL;
    class->is_mirror = text_equal(class->name, "java.lang.Class");
    class->is_filler = class->name && text_starts(class->name, "jdk.internal.vm.Filler");
    vec_push(&census->arena, &census->classes, class);
    return memo_put(&census->arena, &census->by_word, word, class);
}

/* An instance's layout is its size. An array's has its header's, and the shift for its length. */
static struct object object_with(struct census *census, uint64_t address, const uint64_t header[3])
{
    const struct hotspot *jvm = census->jvm;
    uint64_t word = census->is_compact  ? header[0] >> jvm->vm.mark_class_shift.value % 64
                    : census->is_narrow ? (uint32_t)header[1]
                                        : header[1];
    struct class *class = word ? class_of(census, word) : NULL;
    if (!class || !class->name)
        return (struct object){0};
    uint32_t layout = (uint32_t) class->layout,
             length = (uint32_t)(census->is_compact  ? header[1]
                                 : census->is_narrow ? header[1] >> 32
                                                     : header[2]);
    uint64_t size = class->layout > 0 ? layout & ~(WORD - 1)
                                      : (layout >> 16 & 0xff) + ((uint64_t)length << (layout & 3));
    if (class->is_mirror)
        size = remote_number(jvm->remote, address + census->mirror_words, sizeof(uint32_t)) * WORD;
    return (struct object){class, roundup(size, census->alignment)};
}

static struct object object_at(struct census *census, uint64_t address)
{
    uint64_t header[3];
    return remote_read(census->jvm->remote, address, header, sizeof(header))
               ? object_with(census, address, header)
               : (struct object){0};
}

/* Whether objects lie side by side from the address until past `point`, and a few more. */
static bool leads_past(struct census *census, uint64_t address, uint64_t point, uint64_t end)
{
    for (int beyond = 0; beyond < CHAIN && address<end; beyond += address> point) {
        uint64_t size = object_at(census, address).size;
        if (!size)
            return false;
        address += size;
    }
    return address <= end;
}

/*
 * An object that starts at the point or shortly before, or one that spans it; else 0. One starts at
 * `known`. Searching forwards from the point would never find a large array.
 */
static uint64_t find_start(struct census *census, uint64_t known, uint64_t point, uint64_t end)
{
    for (int i = 0; known && i < STEPS_FORWARD; i++) {
        uint64_t size = object_at(census, known).size;
        if (!size)
            break;
        if (known + size > point)
            return known;
        known += size;
    }
    uint64_t words[STRETCH / WORD];
    for (uint64_t high = point + WORD;
         high > known && census->searched_bytes < MOST_SEARCHED_BYTES;) {
        uint64_t size = MIN(high - known, high > point ? sizeof(words) / 16 : sizeof(words)),
                 low = high - size;
        census->searched_bytes += size;
        if (!memory_read(census->jvm->remote->memory, low, words, size))
            break;
        for (size_t i = size / WORD; i--;)
            if ((words[i] & LOCK_BITS) == UNLOCKED &&
                census->searched_bytes < MOST_SEARCHED_BYTES) {
                if (leads_past(census, low + i * WORD, point, end))
                    return low + i * WORD;
                census->searched_bytes += census->jvm->remote->reads_left ? 0 : MOST_SEARCHED_BYTES;
            }
        high = low;
    }
    return 0;
}

static void add(struct object object, double bytes)
{
    object.class->bytes += bytes;
    object.class->count += bytes / (double)object.size;
}

/*
 * Counts the objects in the first part of a stride, scaled to all of it. Returns the start of the
 * last of them.
 */
static uint64_t count_stretch(struct census *census, uint64_t at, struct range stride)
{
    uint64_t words[STRETCH / WORD + 2] = {0}, end = MIN(stride.end, stride.start + STRETCH),
                                    last = at;
    double scale = (double)(stride.end - stride.start) / (double)(end - stride.start);
    memory_read_some(census->jvm->remote->memory, stride.start, words, sizeof(words));
    while (at && at < end) {
        struct object object = at < stride.start
                                   ? object_at(census, at)
                                   : object_with(census, at, &words[(at - stride.start) / WORD]);
        if (!object.size)
            break;
        add(object, scale * (double)gained(MIN(at + object.size, end), MAX(at, stride.start)));
        last = at;
        at += object.size;
    }
    census->unread_bytes += scale * (double)gained(end, MAX(at, stride.start));
    return last;
}

static void count_space(struct census *census, struct heap_space space, uint64_t stride)
{
    struct range range = space.range;
    struct object only = space.is_one_object ? object_at(census, range.start) : (struct object){0};
    if (only.size)
        add(only, (double)only.size);
    uint64_t known = range.start;
    for (uint64_t point = range.start;
         !space.is_one_object && point < range.end && !*census->jvm->reader->give_up;
         point += MIN(stride, range.end - point)) {
        uint64_t start = find_start(census, known, point, range.end);
        known = count_stretch(census, start,
                              (struct range){point, point + MIN(stride, range.end - point)})
                    ?: known;
    }
}

int hotspot_sample_heap(struct arena *arena, struct runtime_reader *reader, live_vec *types,
                        struct error *error)
{
    const struct hotspot *jvm = reader->layout;
    const struct vm_facts *vm = &jvm->vm;
    remote_allow(jvm->remote, MOST_READS);
    struct census census = {
        .jvm = jvm,
        .is_compact = vm_option(jvm, "UseCompactObjectHeaders", 1),
        .is_narrow = vm_option(jvm, "UseCompressedClassPointers", 1) || jvm->release > 26,
        .class_base = vm_get(jvm, 0, vm->class_base),
        .class_shift = vm_get(jvm, 0, vm->class_shift) % 64,
        .alignment = MAX(vm_option(jvm, "ObjectAlignmentInBytes", 2) & ~(WORD - 1), WORD),
        .mirror_words = vm_get(jvm, 0, vm->mirror_words)};
    space_vec spaces = {0};
    int status = hotspot_spaces(&census.arena, jvm, &spaces, error);
    vec_each(space, &spaces)
        census.total_bytes += (double)(space->range.end - space->range.start);
    /* A power of two keeps the stretches in place as the heap grows, so that growth shows well. */
    uint64_t stride = STRETCH;
    while (census.total_bytes / (double)stride > MOST_STRETCHES && stride < 1ULL << 63)
        stride *= 2;
    for (size_t i = 0; status == 0 && i < spaces.len; i++)
        count_space(&census, spaces.at[i], stride);
    if (status == 0 && !spaces.len)
        status = fail(error, "no object has survived a collection yet");
    if (status == 0 &&
        (*reader->give_up || census.unread_bytes > MOST_UNREAD_SHARE * census.total_bytes))
        status = fail(error, "too much of the heap changed while it was read, or made no sense");
    double scale = census.total_bytes / MAX(census.total_bytes - census.unread_bytes, 1);
    vec_each(each, &census.classes) {
        const struct class *class = *each;
        if (status == 0 && class->bytes >= 1 && !class->is_filler)
            vec_push(arena, types,
                     {arena_strdup(arena, class->name), (uint64_t)(class->count * scale + 0.5),
                      (uint64_t)(class->bytes * scale)});
    }
    arena_release(&census.arena);
    return status;
}
