#include "unwind/unwinder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf/names.h"
#include "proc/mappings.h"
#include "runtimes/toolchains.h"
#include "unwind/memo.h"
#include "unwind/rule.h"
#include "unwind/source.h"

#define PAGE_SHIFT 12

/* A mapped file. */
struct image {
    struct mapping mapping; /* the first that was seen */
    struct elf_file *file;  /* NULL if it could not be read */
    struct binary binary;
    struct source *source;
    bool has_source;
};

struct region {
    struct range range;
    uint64_t offset;
    uint64_t bias;
    struct image *image;
};

struct unwinder {
    struct arena arena;
    struct process process;
    struct debug_search search;
    VEC(struct image *) images;
    VEC(struct region) regions; /* the program's own first; a later one hides an earlier one */
    struct memo rules, frames, names; /* by address */
    struct memo fileless;             /* pages that are known to belong to no file */
};

static struct image *image_of(struct unwinder *unwinder, const struct mapping *mapping)
{
    vec_each(image, &unwinder->images)
        if (mapping_same_file(&(*image)->mapping, mapping))
            return *image;
    struct image *image = arena_new(&unwinder->arena, struct image);
    image->mapping = *mapping;
    image->mapping.path = arena_strdup(&unwinder->arena, mapping->path);
    struct error ignored;
    int fd = mapping_open(&unwinder->process, mapping, &ignored);
    image->file = fd < 0 ? NULL : elf_file_open(fd, image->mapping.path, &ignored);
    if (image->file)
        binary_init(&image->binary, image->file, &unwinder->search, toolchain_traits(image->file));
    vec_push(&unwinder->arena, &unwinder->images, image);
    return image;
}

static uint64_t bias_of(const struct image *image, const struct mapping *mapping)
{
    uint64_t file_start = mapping->start - mapping->offset;
    if (image->file)
        vec_each(segment, &image->file->segments)
            if (segment->executable && mapping->offset < segment->offset + segment->bytes.size &&
                segment->offset < mapping->end - file_start)
                return file_start + segment->offset - segment->address;
    return file_start;
}

static const struct region *known_region(const struct unwinder *unwinder, uint64_t address)
{
    for (size_t i = unwinder->regions.len; i--;)
        if (range_has(unwinder->regions.at[i].range, address))
            return &unwinder->regions.at[i];
    return NULL;
}

static bool is_known(const struct unwinder *unwinder, const struct mapping *mapping)
{
    const struct region *region = known_region(unwinder, mapping->start);
    return region && mapping->end <= region->range.end &&
           region->range.start - region->offset == mapping->start - mapping->offset &&
           mapping_same_file(&region->image->mapping, mapping);
}

static void add_mappings(struct unwinder *unwinder, const mapping_vec *mappings)
{
    vec_each(mapping, mappings) {
        if (is_known(unwinder, mapping))
            continue;
        vec_each(region, &unwinder->regions)
            if (region->range.start < mapping->end && mapping->start < region->range.end)
                unwinder->rules = unwinder->frames = unwinder->names = (struct memo){0};
        struct image *image = image_of(unwinder, mapping);
        vec_push(&unwinder->arena, &unwinder->regions,
                 {{mapping->start, mapping->end}, mapping->offset, bias_of(image, mapping), image});
    }
}

static int read_mappings(struct unwinder *unwinder, struct error *error)
{
    struct arena scratch = {0};
    mapping_vec mappings = {0};
    int result = mappings_read(&scratch, &unwinder->process, &mappings, error);
    /* After an exec they describe another program. */
    if (result == 0 && mappings.len && (!unwinder->regions.len || is_known(unwinder, mappings.at)))
        add_mappings(unwinder, &mappings);
    arena_release(&scratch);
    return result;
}

static void refresh(struct unwinder *unwinder)
{
    struct error ignored;
    if (!process_has_exited(&unwinder->process))
        read_mappings(unwinder, &ignored);
}

/* Valid until the next call. */
static const struct region *region_at(struct unwinder *unwinder, uint64_t address)
{
    const struct region *region = known_region(unwinder, address);
    if (region || memo_get(&unwinder->fileless, address >> PAGE_SHIFT))
        return region;
    refresh(unwinder);
    region = known_region(unwinder, address);
    if (!region)
        memo_put(&unwinder->arena, &unwinder->fileless, address >> PAGE_SHIFT, unwinder);
    return region;
}

void unwinder_note(struct unwinder *unwinder, uint64_t address)
{
    region_at(unwinder, address);
}

struct unwinder *unwinder_new(const struct process *process, const string_vec *debug_directories,
                              struct error *error)
{
    struct unwinder *unwinder = arena_new_owner(struct unwinder);
    unwinder->search.root = process_open_file(process, "root", O_PATH | O_DIRECTORY);
    vec_each(directory, debug_directories)
        vec_push(&unwinder->arena, &unwinder->search.directories,
                 arena_strdup(&unwinder->arena, *directory));
    unwinder->process = (struct process){process->pid, fcntl(process->pidfd, F_DUPFD_CLOEXEC, 0)};
    if (unwinder->process.pidfd < 0)
        error_set(error, errno, "cannot keep hold of process %d", process->pid);
    else if (read_mappings(unwinder, error) == 0)
        return unwinder;
    unwinder_free(unwinder);
    return NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    vec_each(image, &unwinder->images) {
        source_free((*image)->source);
        if ((*image)->file)
            binary_release(&(*image)->binary);
        elf_file_free((*image)->file);
    }
    file_close(&unwinder->search.root);
    file_close(&unwinder->process.pidfd);
    arena_release(&unwinder->arena);
}

static struct source *source_of(struct image *image)
{
    if (image->file && !image->has_source)
        image->source = source_open(&image->binary);
    image->has_source = true;
    return image->source;
}

static enum stack_edge edge_at(struct binary *binary, uint64_t address)
{
    if (!binary->traits->stack_edge)
        return STACK_CONTINUES;
    const struct symbol *symbol = symbols_function_at(binary_symbols(binary), address);
    return symbol ? binary->traits->stack_edge(symbol->name) : STACK_CONTINUES;
}

static struct frame_rule read_rule(struct image *image, uint64_t address)
{
    enum stack_edge edge = edge_at(&image->binary, address);
    if (edge != STACK_CONTINUES)
        return (struct frame_rule){.kind = edge == STACK_ENDS ? FRAME_OUTERMOST : FRAME_UNKNOWN};
    struct frame_rule rule = rule_read(binary_frames(&image->binary)->cfi, address);
    if (rule.kind == FRAME_UNKNOWN && source_of(image))
        rule = rule_read(source_cfi(image->source), address);
    return rule.kind == FRAME_UNKNOWN && image->binary.traits->keeps_frame_pointer
               ? rule_of_frame_pointer()
               : rule;
}

static const struct frame_rule *rule_at(struct unwinder *unwinder, uint64_t address)
{
    static const struct frame_rule unknown = {.kind = FRAME_UNKNOWN};
    struct frame_rule *rule = memo_get(&unwinder->rules, address);
    if (rule)
        return rule;
    const struct region *region = region_at(unwinder, address);
    if (!region || !region->image->file)
        return &unknown;
    rule = arena_new(&unwinder->arena, struct frame_rule);
    *rule = read_rule(region->image, address - region->bias);
    return memo_put(&unwinder->arena, &unwinder->rules, address, rule);
}

size_t unwinder_walk(struct unwinder *unwinder, const struct captured *thread, uint64_t *addresses,
                     size_t most, bool *complete)
{
    struct cursor cursor = {.pc = thread->pc};
    memcpy(cursor.regs, thread->regs, sizeof(cursor.regs));
    size_t count = 0;
    *complete = false;
    for (uint64_t address = cursor.pc; count < most && !*complete;) {
        addresses[count++] = address;
        const struct frame_rule *rule = rule_at(unwinder, address);
        if (rule->kind == FRAME_UNKNOWN ||
            (rule->kind != FRAME_OUTERMOST && !rule_apply(rule, thread, &cursor)))
            break;
        *complete = rule->kind == FRAME_OUTERMOST || !cursor.pc;
        address = cursor.pc - (rule->kind == FRAME_CALLED);
    }
    return count;
}

static char *read_name(struct arena *arena, struct image *image, uint64_t address)
{
    if (image->file) {
        struct range range;
        bool has_range = binary_range(&image->binary, address, &range);
        const struct symbol *symbol = symbols_function_at(binary_symbols(&image->binary), address);
        /* A symbol without a size would claim the unnamed functions after it. */
        if (symbol && (!has_range || symbol->address >= range.start))
            return name_demangle(arena, symbol->name);
        if (has_range)
            address = range.start;
    }
    return arena_printf(arena, "%s+%#" PRIx64, text_basename(image->mapping.path), address);
}

const char *unwinder_function(struct unwinder *unwinder, uint64_t address)
{
    const char *name = memo_get(&unwinder->names, address);
    if (name)
        return name;
    const struct region *region = region_at(unwinder, address);
    if (!region)
        return "[anonymous code]";
    return memo_put(&unwinder->arena, &unwinder->names, address,
                    read_name(&unwinder->arena, region->image, address - region->bias));
}

const frame_vec *unwinder_resolve(struct unwinder *unwinder, uint64_t address)
{
    frame_vec *frames = memo_get(&unwinder->frames, address);
    if (frames)
        return frames;
    frames = arena_new(&unwinder->arena, frame_vec);
    const struct region *region = region_at(unwinder, address);
    if (region && source_of(region->image))
        *frames = source_frames(region->image->source, &unwinder->arena, address - region->bias);
    if (!frames->len)
        vec_push(&unwinder->arena, frames, {0});
    frames->at[frames->len - 1].function = unwinder_function(unwinder, address);
    return memo_put(&unwinder->arena, &unwinder->frames, address, frames);
}
