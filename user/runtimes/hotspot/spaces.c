#include "runtimes/hotspot/spaces.h"

#include <errno.h>

#define MOST_REGIONS (1 << 17)
#define WORD sizeof(uint64_t)

/* The tags of G1's regions in Java 8, which publishes none. */
#define SURVIVOR_OF_8 3
#define HUMONGOUS_OF_8 4
#define OLD_OF_8 8

static void add_space(struct arena *arena, space_vec *spaces, struct heap_space space)
{
    if (space.range.start && space.range.end > space.range.start)
        vec_push(arena, spaces, space);
}

/* In Java 8, a region's type is the second field after its number. 0 if no field has the numbers.
 */
static uint64_t find_region_type(const struct hotspot *jvm, uint64_t table, uint64_t count)
{
    for (uint64_t offset = 0; offset < jvm->vm.region_size.value && !jvm->remote->failed;
         offset += sizeof(uint32_t)) {
        uint64_t agreeing = 0, i = 0;
        for (; i < count; i++) {
            uint64_t region = remote_word(jvm->remote, table + i * WORD);
            if (region && remote_number(jvm->remote, region + offset, sizeof(uint32_t)) != i)
                break;
            agreeing += region != 0;
        }
        if (i == count && agreeing > 2)
            return offset + 2 * sizeof(uint32_t);
    }
    return 0;
}

static bool add_regions(struct arena *arena, const struct hotspot *jvm, space_vec *spaces)
{
    const struct vm_facts *vm = &jvm->vm;
    uint64_t manager = vm_get(jvm, 0, vm->heap) + vm->region_manager.value;
    /* From 12 to 15, the heap has only a pointer to it. */
    if (jvm->release >= 12 && jvm->release <= 15)
        manager = remote_word(jvm->remote, manager);
    uint64_t table = vm_get(jvm, manager + vm->region_table.value, vm->regions),
             count = vm_get(jvm, manager + vm->region_table.value, vm->region_count);
    if (!table || count > MOST_REGIONS || !vm->region_bottom.size || !vm->region_top.size)
        return false;
    uint64_t type =
                 vm->region_type.size ? vm->region_type.value : find_region_type(jvm, table, count),
             old = vm->old_mask.value ?: OLD_OF_8,
             survivor = vm->survivor_tag.value ?: SURVIVOR_OF_8,
             humongous = vm->humongous_tag.value ?: HUMONGOUS_OF_8;
    for (uint64_t i = 0; type && i < count; i++) {
        uint64_t region = remote_word(jvm->remote, table + i * WORD),
                 tag = region ? remote_number(jvm->remote, region + type, sizeof(uint32_t)) : 0;
        if ((tag & old) || tag == survivor || tag == humongous)
            add_space(arena, spaces,
                      (struct heap_space){{vm_get(jvm, region, vm->region_bottom),
                                           vm_get(jvm, region, vm->region_top)},
                                          tag == humongous});
    }
    return type;
}

static bool add_two(struct arena *arena, const struct hotspot *jvm, space_vec *spaces,
                    const uint64_t both[2], struct vm_fact bottom, struct vm_fact top)
{
    for (size_t i = 0; i < 2; i++)
        add_space(arena, spaces,
                  (struct heap_space){
                      .range = {vm_get(jvm, both[i], bottom), vm_get(jvm, both[i], top)}});
    return both[0] && both[1] && bottom.size && top.size;
}

static bool add_parallel(struct arena *arena, const struct hotspot *jvm, space_vec *spaces)
{
    const struct vm_facts *vm = &jvm->vm;
    uint64_t heap = vm_get(jvm, 0, vm->heap);
    const uint64_t both[] = {
        vm_get(jvm, vm_get(jvm, heap, vm->parallel_old), vm->parallel_old_space),
        vm_get(jvm, vm_get(jvm, heap, vm->parallel_young), vm->parallel_survivors)};
    return add_two(arena, jvm, spaces, both, vm->parallel_bottom, vm->parallel_top);
}

static bool add_serial(struct arena *arena, const struct hotspot *jvm, space_vec *spaces)
{
    const struct vm_facts *vm = &jvm->vm;
    uint64_t heap = vm_get(jvm, 0, vm->heap), list = heap + vm->generations.value;
    uint64_t young = vm_get(jvm, heap, vm->serial_young) ?: remote_word(jvm->remote, list),
             old = vm_get(jvm, heap, vm->serial_old) ?: remote_word(jvm->remote, list + WORD);
    const uint64_t both[] = {vm_get(jvm, old, vm->serial_old_space),
                             vm_get(jvm, young, vm->serial_survivors)};
    return add_two(arena, jvm, spaces, both, vm->serial_bottom, vm->serial_top);
}

int hotspot_spaces(struct arena *arena, const struct hotspot *jvm, space_vec *spaces,
                   struct error *error)
{
    static const struct {
        const char *option;
        bool (*add)(struct arena *, const struct hotspot *, space_vec *);
    } collectors[] = {{"UseG1GC", add_regions},
                      {"UseParallelGC", add_parallel},
                      {"UseZGC", NULL},
                      {"UseShenandoahGC", NULL},
                      {"UseConcMarkSweepGC", NULL},
                      {"UseEpsilonGC", NULL},
                      /* Java 8 sets no option when it chooses this one. */
                      {NULL, add_serial}};
    size_t i = 0;
    while (collectors[i].option && !vm_option(jvm, collectors[i].option, 1))
        i++;
    if (collectors[i].add && collectors[i].add(arena, jvm, spaces) && !jvm->remote->failed)
        return 0;
    if (collectors[i].add)
        error_set(error, 0, "this JVM's heap is not laid out as those of its release usually are");
    else
        error_set(error, 0, "with -XX:+%s, the heap cannot be read from outside",
                  collectors[i].option);
    error->code = collectors[i].add ? 0 : ENOTSUP;
    return advise(error, "`jcmd %d GC.class_histogram` stops the JVM to count them",
                  jvm->reader->owner.pid);
}
